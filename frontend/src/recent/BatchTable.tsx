import { batches } from "../api/client";
import type { Schemas } from "../api/types";
import { countRows, describeCounts } from "../collections/rows";
import { CancelButton } from "../ui/CancelButton";
import { DeleteButton } from "../ui/DeleteButton";
import { batchAddress } from "../ui/navigation";
import { Table } from "../ui/Table";
import { formatMoment } from "../ui/text";

export function BatchTable({ rows }: { rows: Schemas["BatchInfo"][] }) {
  return (
    <Table headings={["Template", "Targets", "Submitted"]} minor={["Submitted"]}>
      {rows.map(({ id, template, landmarks, counts, created }) => (
        <tr key={id}>
          <td>
            <a href={batchAddress(id)}>{template}</a>
            <small>{landmarks}</small>
          </td>
          <td class="counts">{describeCounts(counts)}</td>
          <td class="muted minor">{formatMoment(created)}</td>
          <td class="actions">
            {countRows(counts).open > 0 && (
              <CancelButton name={`the batch of ${template}`} cancel={() => batches.cancel(id)} />
            )}
            <DeleteButton noun="batch" name={`the batch of ${template}`} remove={() => batches.remove(id)} />
          </td>
        </tr>
      ))}
    </Table>
  );
}
