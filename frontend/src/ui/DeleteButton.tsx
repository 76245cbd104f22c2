import { Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { useAction } from "../api/useAction";
import { Button, IconButton } from "./buttons";
import { Dialog } from "./Dialog";
import { Problem } from "./Notice";

const CONSEQUENCES = {
  job: "Its result, scores and transfers are removed.",
  batch: "All its files, results and corrections are removed.",
  atlas: "All its files, results and corrections are removed.",
  "photo set": "Its photos, matches and database are removed.",
  specimen: "It leaves the batch and its download, with its results and corrections.",
};

interface Props {
  noun: keyof typeof CONSEQUENCES;
  remove: () => Promise<unknown>;
  /** In a list, which one it is. The button is then an icon. */
  name?: string;
}

export function DeleteButton({ noun, remove, name }: Props) {
  const [asking, setAsking] = useState(false);
  const action = useAction();
  return (
    <>
      {name ? (
        <IconButton label={`Delete ${name}`} icon={Trash2} onClick={() => setAsking(true)} />
      ) : (
        <Button icon={Trash2} onClick={() => setAsking(true)}>
          Delete
        </Button>
      )}
      {asking && (
        <Dialog title={`Delete this ${noun}?`} onClose={() => setAsking(false)}>
          {name && <b>{name}</b>}
          <p>{CONSEQUENCES[noun]} This cannot be undone.</p>
          <Problem error={action.error} />
          <Button
            tone="danger"
            busy={action.busy}
            onClick={() => action.run(() => remove().then(() => setAsking(false)))}
          >
            Delete the {noun}
          </Button>
        </Dialog>
      )}
    </>
  );
}
