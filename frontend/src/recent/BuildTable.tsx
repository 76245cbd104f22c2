import type { BuildRoutes } from "../api/client";
import { type Atlas, isOpen } from "../api/types";
import { countRows } from "../collections/rows";
import { Status } from "../jobs/status";
import { CancelButton } from "../ui/CancelButton";
import { DeleteButton } from "../ui/DeleteButton";
import { Table } from "../ui/Table";
import { formatCount, formatMoment } from "../ui/text";

interface Props {
  noun: "atlas" | "photo set";
  member: string;
  routes: BuildRoutes<unknown>;
  address: (id: string) => string;
  rows: Pick<Atlas, "id" | "name" | "created" | "status" | "progress" | "waiting_for" | "counts">[];
}

export function BuildTable({ noun, member, routes, address, rows }: Props) {
  return (
    <Table headings={["Name", "Status", "Submitted"]} minor={["Submitted"]}>
      {rows.map((build) => {
        const { id, name, counts, created } = build;
        return (
          <tr key={id}>
            <td>
              <a href={address(id)}>{name}</a>
              <small>{formatCount(countRows(counts).total, member)}</small>
            </td>
            <td>
              <Status {...build} is_doubtful={counts.doubtful > 0} />
            </td>
            <td class="muted minor">{formatMoment(created)}</td>
            <td class="actions">
              {isOpen(build) && <CancelButton name={`the ${noun} of ${name}`} cancel={() => routes.cancel(id)} />}
              <DeleteButton noun={noun} name={`the ${noun} of ${name}`} remove={() => routes.remove(id)} />
            </td>
          </tr>
        );
      })}
    </Table>
  );
}
