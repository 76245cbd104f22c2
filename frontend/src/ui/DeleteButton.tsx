import { Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { useAction } from "../api/useAction";
import { Button } from "./buttons";
import { Dialog } from "./Dialog";
import { Problem } from "./Notice";

interface Props {
  noun: string;
  consequence: string;
  remove: () => Promise<unknown>;
}

export function DeleteButton({ noun, consequence, remove }: Props) {
  const [asking, setAsking] = useState(false);
  const action = useAction();
  return (
    <>
      <Button icon={Trash2} onClick={() => setAsking(true)}>
        Delete
      </Button>
      {asking && (
        <Dialog title={`Delete this ${noun}?`} onClose={() => setAsking(false)}>
          <p>{consequence} This cannot be undone.</p>
          <Problem error={action.error} />
          <Button tone="danger" busy={action.busy} onClick={() => action.run(remove)}>
            Delete the {noun}
          </Button>
        </Dialog>
      )}
    </>
  );
}
