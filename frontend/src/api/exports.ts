/** Files that a worker makes from a match. */
import { jobs } from "./client";
import { download, Failure } from "./transport";
import { type ExportOrder, isOpen, type Job } from "./types";

const WAIT_SECONDS = 0.5;

/** Order a file, follow its job and fetch it. The service keeps it, so a second order is answered at once. */
export async function exported(
  match: string,
  order: ExportOrder,
  signal: AbortSignal,
  onChange: (job: Job) => void,
): Promise<{ file: File; notes: string[] }> {
  let job = await jobs.export(match, order);
  onChange(job);
  while (isOpen(job)) {
    job = await jobs.get(job.id, WAIT_SECONDS);
    signal.throwIfAborted();
    onChange(job);
  }
  if (job.status !== "succeeded") {
    throw new Failure(job.error?.code ?? job.status, job.error?.message ?? "The export was cancelled.");
  }
  return { file: await download(job.downloads[0].url), notes: job.notes };
}
