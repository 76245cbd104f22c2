import { useHealth } from "../api/queries";
import type { Job, Options, Specimen } from "../api/types";
import { Spinner } from "../ui/buttons";
import { Notice } from "../ui/Notice";
import { capitalised, formatCount, formatShare } from "../ui/text";

const AWAITED = { broker: "the broker", worker: "a worker", gpu: "a GPU", disk: "disk space" };

/** How far a job, a specimen or a whole build has come. */
type State = Pick<Specimen, "status"> & Partial<Pick<Specimen, "is_doubtful"> & Pick<Job, "waiting_for" | "progress">>;
type Rating = Pick<Specimen, "quality" | "is_doubtful">;

export function outcomeOf({ status, waiting_for, progress, summary }: Job): State & Rating {
  return {
    status,
    waiting_for,
    progress,
    quality: summary?.quality ?? null,
    is_doubtful: summary?.is_doubtful ?? false,
  };
}

export function Status({ status, waiting_for, progress, is_doubtful }: State) {
  const waiting = waiting_for && `Waiting for ${AWAITED[waiting_for]}`;
  const running = status === "running" && progress !== undefined && `Running, ${formatShare(progress)}`;
  const state = status === "succeeded" && is_doubtful ? "doubtful" : status;
  return <span class={`status ${state}`}>{waiting || running || capitalised(state)}</span>;
}

export function Quality({ quality, is_doubtful }: Rating) {
  if (quality === null) return <span class="muted">–</span>;
  return (
    <span class="quality" data-doubtful={is_doubtful}>
      <span class="quality-bar" style={{ "--share": quality }} />
      {quality.toFixed(3)}
    </span>
  );
}

export function OutcomeCells(outcome: State & Rating) {
  return (
    <>
      <td>
        <Status {...outcome} />
      </td>
      <td class="minor">
        <Quality {...outcome} />
      </td>
    </>
  );
}

export function describeSide(isMirrored: boolean): string {
  return isMirrored ? "Mirrored" : "Same";
}

/** The options that differ from their defaults, in a few words. */
export function describeOptions(options: Options): string {
  const describe = ([name, value]: [string, unknown]) => {
    const words = name.replaceAll("_", " ");
    if (Array.isArray(value)) return name === "pins" ? formatCount(value.length, "pin") : words;
    return typeof value === "boolean" ? `${value ? "" : "not "}${words}` : `${words} ${value}`;
  };
  return Object.entries(options).map(describe).join(", ");
}

export function Waiting({ jobs }: { jobs: Pick<Job, "waiting_for">[] }) {
  const health = useHealth();
  const missing = jobs.find((job) => job.waiting_for)?.waiting_for;
  if (!missing) return null;
  const advice = {
    worker: health?.local_workers
      ? "A worker is starting. It first loads its models, which takes longest the first time. If it does not come, the log of homolog serve says why."
      : "This service starts no worker of its own. Start it again with --workers 1, or connect a worker to its broker.",
    broker: "If the broker stays down, check that Redis is running.",
    gpu: "The job asks for CUDA, and no worker with a GPU is up. To use the CPU, cancel it and match with another device.",
    disk: "The server’s disk is full. Delete some jobs, or free some space.",
  };
  return (
    <Notice tone="warning" title={`Waiting for ${AWAITED[missing]}`}>
      The work is saved, and goes on as soon as it can. {advice[missing]}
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
        {jobs[0].progress > 0 && <progress aria-label="Progress" value={jobs[0].progress} />}
      </p>
      <Waiting jobs={jobs} />
    </>
  );
}
