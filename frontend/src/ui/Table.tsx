import type { ComponentChildren } from "preact";

/** Each row's first cell holds a link, which the whole row follows. */
export function Table({ headings, children }: { headings: string[]; children: ComponentChildren }) {
  return (
    <div class="card table">
      <table>
        <thead>
          <tr>
            {headings.map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
