import type { Job } from "../api/types";
import { jobAddress, Link } from "../shell/router";
import { formatMoment } from "../text";
import { Table } from "../ui/Table";
import { describeOptions, OutcomeCells } from "./status";

export function JobTable({ jobs }: { jobs: Job[] }) {
  return (
    <Table headings={["Files", "Status", "Quality", "Submitted"]}>
      {jobs.map((job) => (
        <tr key={job.id}>
          <td>
            <Link href={jobAddress(job.id)}>
              <bdi>{job.source}</bdi> → <bdi>{job.target}</bdi>
            </Link>
            <small>{describeOptions(job.options)}</small>
          </td>
          <OutcomeCells job={job} />
          <td class="muted">{formatMoment(job.created)}</td>
        </tr>
      ))}
    </Table>
  );
}
