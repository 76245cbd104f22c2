import type { Job, Options } from "../api/types";
import { Spinner } from "../ui/buttons";
import { Notice } from "../ui/Notice";
import { capitalised, formatCount, formatShare } from "../ui/text";

/** Below this, the page asks the user to check the result. */
export const DOUBTFUL_QUALITY = 0.5;

export function Status({ job }: { job: Job }) {
  const waiting = job.waiting_for && `Waiting for a ${job.waiting_for}`;
  const running = job.status === "running" && `Running, ${formatShare(job.progress)}`;
  return <span class={`status ${job.status}`}>{waiting || running || capitalised(job.status)}</span>;
}

export function Quality({ job: { summary } }: { job: Job }) {
  if (!summary) return <span class="muted">–</span>;
  return (
    <span class="quality" data-doubtful={summary.quality < DOUBTFUL_QUALITY}>
      <span class="quality-bar" style={{ "--share": summary.quality }} />
      {summary.quality.toFixed(3)}
    </span>
  );
}

export function OutcomeCells({ job }: { job: Job }) {
  return (
    <>
      <td>
        <Status job={job} />
      </td>
      <td>
        <Quality job={job} />
      </td>
    </>
  );
}

/** The options that differ from their defaults, in a few words. */
export function describeOptions(options: Options): string {
  const describe = ([name, value]: [string, unknown]) => {
    if (Array.isArray(value)) return formatCount(value.length, "pin");
    return typeof value === "boolean" ? `${value ? "" : "not "}${name}` : `${name} ${value}`;
  };
  return Object.entries(options).map(describe).join(", ");
}

export function Waiting({ jobs }: { jobs: Job[] }) {
  const missing = jobs.find((job) => job.waiting_for)?.waiting_for;
  if (!missing) return null;
  return missing === "worker" ? (
    <Notice tone="warning" title="Waiting for a worker">
      The work is saved, and starts as soon as one is ready. A new worker first loads its models, which takes longest
      the first time. If none comes, read the service’s log or start one with <code>homolog worker</code>.
    </Notice>
  ) : (
    <Notice tone="warning" title="Waiting for the broker">
      The work is saved, and starts when the broker is back. If it stays down, check that Redis is running.
    </Notice>
  );
}

/** The newest of a panel's jobs that have not ended. */
export function Working({ jobs }: { jobs: Job[] }) {
  if (!jobs.length) return null;
  return (
    <>
      <p class="row muted" role="status">
        <Spinner /> {capitalised(jobs[0].stage)}…
      </p>
      <Waiting jobs={jobs} />
    </>
  );
}
