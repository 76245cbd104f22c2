import { jobs } from "../api/client";
import { isOpen, type Job } from "../api/types";
import { describeOptions, OutcomeCells, outcomeOf } from "../jobs/status";
import { CancelButton } from "../ui/CancelButton";
import { DeleteButton } from "../ui/DeleteButton";
import { jobAddress } from "../ui/navigation";
import { Table } from "../ui/Table";
import { formatMoment } from "../ui/text";

export function JobTable({ rows }: { rows: Job[] }) {
  return (
    <Table headings={["Files", "Status", "Quality", "Submitted"]} minor={["Quality", "Submitted"]}>
      {rows.map((job) => (
        <Row key={job.id} job={job} />
      ))}
    </Table>
  );
}

function Row({ job }: { job: Job }) {
  const name = `${job.source} → ${job.target}`;
  return (
    <tr>
      <td>
        <a href={jobAddress(job.id)}>
          <bdi>{job.source}</bdi> → <bdi>{job.target}</bdi>
        </a>
        <small>{describeOptions(job.options)}</small>
      </td>
      <OutcomeCells {...outcomeOf(job)} />
      <td class="muted minor">{formatMoment(job.created)}</td>
      <td class="actions">
        {isOpen(job) && <CancelButton name={name} cancel={() => jobs.cancel(job.id)} />}
        <DeleteButton noun="job" name={name} remove={() => jobs.remove(job.id)} />
      </td>
    </tr>
  );
}
