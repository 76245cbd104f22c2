import type { Counts, Job } from "../api/types";

const STATUS_RANKS: Record<Job["status"], number> = { failed: 0, succeeded: 1, running: 2, queued: 3, cancelled: 4 };

/** Failures, then results from the lowest quality up, then what has no result yet. */
export function worstFirst(rows: Job[]): Job[] {
  const quality = (job: Job) => job.summary?.quality ?? 0;
  return rows.toSorted((a, b) => STATUS_RANKS[a.status] - STATUS_RANKS[b.status] || quality(a) - quality(b));
}

export function countRows(counts: Counts): { total: number; open: number } {
  return { total: Object.values(counts).reduce((sum, count) => sum + count), open: counts.queued + counts.running };
}

export function describeCounts(counts: Counts): string {
  const others = (["failed", "cancelled"] as const).filter((status) => counts[status]);
  const parts = others.map((status) => `${counts[status]} ${status}`);
  return [`${counts.succeeded} of ${countRows(counts).total} matched`, ...parts].join(", ");
}
