import { CircleStop } from "lucide-preact";
import { useAction } from "../api/useAction";
import { IconButton } from "./buttons";
import { Problem } from "./Notice";

/** For a row of a table. */
export function CancelButton({ name, cancel }: { name: string; cancel: () => Promise<unknown> }) {
  const action = useAction();
  return (
    <>
      <IconButton label={`Cancel ${name}`} icon={CircleStop} onClick={() => action.run(cancel)} />
      <Problem error={action.error} />
    </>
  );
}
