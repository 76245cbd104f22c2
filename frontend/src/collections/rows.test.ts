import { expect, test } from "vitest";
import { describeCounts, type Row, reviewOrder } from "./rows";

function rowsOf(...qualities: (number | Row["status"])[]): Row[] {
  return qualities.map(
    (quality, row) =>
      (typeof quality === "number"
        ? { row, address: "/", status: "succeeded", quality }
        : { row, address: "/", status: quality }) as Row,
  );
}

test("the order of review outlasts corrections, and takes in rows as they end", () => {
  const first = reviewOrder(rowsOf(0.9, 0.2, "queued", 0.4, "failed"), []);
  expect(first).toEqual([4, 1, 3, 0]);
  expect(reviewOrder(rowsOf(0.9, 0.99, 0.1, "running", "failed"), first)).toEqual([4, 1, 3, 0, 2]);
  expect(reviewOrder(rowsOf(0.9, 0.2), first)).toEqual([1, 0]);
});

test("a doubtful row is counted once", () => {
  const counts = { queued: 0, running: 1, succeeded: 3, doubtful: 2, failed: 1, cancelled: 0, excluded: 0 };
  expect(describeCounts(counts)).toBe("3 of 5 matched, 2 doubtful, 1 failed");
});
