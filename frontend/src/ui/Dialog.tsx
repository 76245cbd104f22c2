import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { IconButton } from "./buttons";

interface Props {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, children }: Props) {
  const element = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => element.current?.showModal(), []);
  return (
    <dialog ref={element} class="card" aria-labelledby={heading} onClose={onClose}>
      <div class="stack">
        <div class="row spread">
          <h2 id={heading}>{title}</h2>
          <IconButton label="Close" icon={X} onClick={() => element.current?.close()} />
        </div>
        {children}
      </div>
    </dialog>
  );
}
