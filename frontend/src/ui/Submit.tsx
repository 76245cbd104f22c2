import type { ComponentChildren } from "preact";
import type { Action } from "../api/useAction";
import { Button } from "./buttons";
import { Problem } from "./Notice";
import { formatShare } from "./text";

interface FormProps {
  onSubmit: () => void;
  children: ComponentChildren;
  card?: boolean;
}

export function Form({ onSubmit, children, card }: FormProps) {
  return (
    <form
      class={card ? "card padded stack" : "stack"}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}

interface Props {
  action: Action;
  children: ComponentChildren;
  /** What the user must do first. */
  missing?: string | false;
}

/** The end of a form: its failure, its button, and the progress of its upload. */
export function Submit({ action, children, missing }: Props) {
  return (
    <>
      <Problem error={action.error} />
      <div class="row">
        <Button tone="primary" busy={action.busy} disabled={Boolean(missing)}>
          {children}
        </Button>
        {missing && <small>{missing}</small>}
        {action.sent !== undefined && action.sent < 1 && (
          <>
            <progress aria-label="Upload" value={action.sent} />
            <small class="numeric">{formatShare(action.sent)} sent</small>
            <Button onClick={action.abort}>Stop</Button>
          </>
        )}
      </div>
    </>
  );
}
