import type { Job } from "../api/types";
import { describeOptions, OutcomeCells } from "../jobs/status";
import { jobAddress } from "../ui/navigation";
import { Table } from "../ui/Table";
import { formatMoment } from "../ui/text";

export function JobTable({ jobs }: { jobs: Job[] }) {
  return (
    <Table headings={["Files", "Status", "Quality", "Submitted"]}>
      {jobs.map((job) => (
        <tr key={job.id}>
          <td>
            <a href={jobAddress(job.id)}>
              <bdi>{job.source}</bdi> → <bdi>{job.target}</bdi>
            </a>
            <small>{describeOptions(job.options)}</small>
          </td>
          <OutcomeCells job={job} />
          <td class="muted">{formatMoment(job.created)}</td>
        </tr>
      ))}
    </Table>
  );
}
