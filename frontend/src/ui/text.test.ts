import { expect, test } from "vitest";
import { formatBytes, formatNumber, formatShare } from "./text";

test("a share reads 100% only when it is whole", () => {
  expect([0.29, 0.9999, 1].map(formatShare)).toEqual(["29%", "99%", "100%"]);
});

test("numbers keep three figures", () => {
  expect([1.23456, 0.04812, 1e-9, 1234.5, null].map(formatNumber)).toEqual(["1.23", "0.048", "0", "1,230", "–"]);
  expect([0, 1500, 2 ** 30, 5e12].map(formatBytes)).toEqual(["0 B", "1.5 kB", "1.07 GB", "5,000 GB"]);
});
