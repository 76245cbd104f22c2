import type { ComponentChildren } from "preact";

interface Props {
  title: string;
  children: ComponentChildren;
}

export function Section({ title, children }: Props) {
  return (
    <section class="section stack" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

/** It opens by itself for an invalid field, which the browser cannot point at while it is folded away. */
export function Disclosure({ title, open, children }: Props & { open?: boolean }) {
  return (
    <details open={open} onInvalidCapture={({ currentTarget }) => currentTarget.toggleAttribute("open", true)}>
      <summary>{title}</summary>
      <div class="stack">{children}</div>
    </details>
  );
}
