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

export function Disclosure({ title, open, children }: Props & { open?: boolean }) {
  return (
    <details open={open}>
      <summary>{title}</summary>
      <div class="stack">{children}</div>
    </details>
  );
}
