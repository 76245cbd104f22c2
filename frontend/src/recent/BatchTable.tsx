import type { Schemas } from "../api/types";
import { describeCounts } from "../batches/rows";
import { batchAddress } from "../ui/navigation";
import { Table } from "../ui/Table";
import { formatMoment } from "../ui/text";

export function BatchTable({ batches }: { batches: Schemas["BatchInfo"][] }) {
  return (
    <Table headings={["Template", "Targets", "Submitted"]}>
      {batches.map(({ id, template, landmarks, counts, created }) => (
        <tr key={id}>
          <td>
            <a href={batchAddress(id)}>{template}</a>
            <small>{landmarks}</small>
          </td>
          <td>{describeCounts(counts)}</td>
          <td class="muted">{formatMoment(created)}</td>
        </tr>
      ))}
    </Table>
  );
}
