/** The rows of a batch or an atlas. */
import type { Counts, Job, Specimen } from "../api/types";

/** A batch's jobs take the form of an atlas's specimens. */
export type Row = Pick<
  Specimen,
  "row" | "name" | "status" | "is_doubtful" | "quality" | "is_mirrored" | "matched_shares" | "message"
> &
  Partial<Pick<Job, "waiting_for" | "progress">> & {
    /** Where it is inspected and corrected. */
    address?: string;
    remark?: string;
    warning?: string;
  };

const STATES = ["failed", "doubtful", "excluded", "succeeded", "running", "queued", "cancelled"];
const UNFINISHED = ["running", "queued", "cancelled"];

/** Failures, doubts and those left out; then results from the lowest quality up; then what has no result yet. */
export function worstFirst<R extends Row>(rows: R[]): R[] {
  const rank = ({ status, is_doubtful }: R) =>
    STATES.indexOf(status === "succeeded" && is_doubtful ? "doubtful" : status);
  return rows.toSorted((a, b) => rank(a) - rank(b) || (a.quality ?? 0) - (b.quality ?? 0));
}

/**
 * The numbers of the rows in the order of review: those of `earlier` keep their places, however they are corrected,
 * and rows that have ended since then follow, worst first.
 */
export function reviewOrder(rows: Row[], earlier: number[]): number[] {
  const reviewable = rows.filter(({ address }) => address);
  const present = new Set(reviewable.map(({ row }) => row));
  const ended = worstFirst(reviewable.filter(({ status }) => !UNFINISHED.includes(status)));
  return [...new Set([...earlier.filter((row) => present.has(row)), ...ended.map(({ row }) => row)])];
}

export function orderKey(collection: string): string {
  return `order/${collection}`;
}

export function countRows({ queued, running, succeeded, failed, cancelled, excluded = 0 }: Counts) {
  return { total: queued + running + succeeded + failed + cancelled + excluded, open: queued + running };
}

export function describeCounts(counts: Counts, done = "matched"): string {
  const others = (["doubtful", "excluded", "failed", "cancelled"] as const).filter((status) => counts[status]);
  const parts = others.map((status) => `${counts[status]} ${status}`);
  return [`${counts.succeeded} of ${countRows(counts).total} ${done}`, ...parts].join(", ");
}

const POLL_MILLISECONDS = 700;
const POLL_MILLISECONDS_PER_ROW = 5; // the reply grows with the collection

export function pollInterval(rows: unknown[]): number {
  return POLL_MILLISECONDS + POLL_MILLISECONDS_PER_ROW * rows.length;
}
