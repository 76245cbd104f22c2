import type { Counts, Job } from "../api/types";

const STATUS_RANKS: Record<Job["status"], number> = { failed: 0, succeeded: 1, running: 2, queued: 3, cancelled: 4 };

/** Failures, then results from the lowest quality up, then what has no result yet. */
export function worstFirst(rows: Job[]): Job[] {
  const quality = (job: Job) => job.summary?.quality ?? 0;
  return rows.toSorted((a, b) => STATUS_RANKS[a.status] - STATUS_RANKS[b.status] || quality(a) - quality(b));
}

/**
 * The numbers of the rows in the order of review: those of `earlier` keep their places, however they are corrected,
 * and rows that have ended since then follow, worst first.
 */
export function reviewOrder(rows: Job[], earlier: number[]): number[] {
  const present = new Set(rows.map(({ row }) => row));
  const ended = worstFirst(rows.filter(({ status }) => status === "succeeded" || status === "failed"));
  return [...new Set([...earlier.filter((row) => present.has(row)), ...ended.map(({ row }) => row as number)])];
}

export function orderKey(batch: string): string {
  return `order/${batch}`;
}

export function countRows({ queued, running, succeeded, failed, cancelled }: Counts): { total: number; open: number } {
  return { total: queued + running + succeeded + failed + cancelled, open: queued + running };
}

export function describeCounts(counts: Counts): string {
  const others = (["doubtful", "failed", "cancelled"] as const).filter((status) => counts[status]);
  const parts = others.map((status) => `${counts[status]} ${status}`);
  return [`${counts.succeeded} of ${countRows(counts).total} matched`, ...parts].join(", ");
}
