import type { Schemas } from "../api/types";
import { batchAddress, Link } from "../shell/router";
import { formatMoment } from "../text";
import { Table } from "../ui/Table";
import { describeCounts } from "./rows";

export function BatchTable({ batches }: { batches: Schemas["BatchInfo"][] }) {
  return (
    <Table headings={["Template", "Targets", "Submitted"]}>
      {batches.map(({ id, template, landmarks, counts, created }) => (
        <tr key={id}>
          <td>
            <Link href={batchAddress(id)}>{template}</Link>
            <small>{landmarks}</small>
          </td>
          <td>{describeCounts(counts)}</td>
          <td class="muted">{formatMoment(created)}</td>
        </tr>
      ))}
    </Table>
  );
}
