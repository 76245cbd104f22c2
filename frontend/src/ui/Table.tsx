import type { ComponentChildren } from "preact";

interface Props {
  headings: string[];
  /** The headings that a narrow screen leaves out, with the cells of class "minor". */
  minor: string[];
  children: ComponentChildren;
}

/** Each row's first cell holds a link, which the whole row follows. Its last holds its buttons. */
export function Table({ headings, minor, children }: Props) {
  return (
    <div class="card table">
      <table>
        <thead>
          <tr>
            {headings.map((heading) => (
              <th key={heading} class={minor.includes(heading) ? "minor" : undefined}>
                {heading}
              </th>
            ))}
            <th aria-label="Actions" />
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
