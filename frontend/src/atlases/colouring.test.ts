import { expect, test } from "vitest";
import { NO_VALUE_COLOUR } from "../viewer/colours";
import { colouringOf } from "./colouring";

test("45 groups all look different, and are listed as people count", () => {
  const values = Array.from({ length: 45 }, (_, place) => `site ${45 - place}`);
  const { marks, entries } = colouringOf({ name: "site", kind: "group", values });
  expect(new Set(marks.map(({ colour, symbol }) => colour + symbol)).size).toBe(45);
  expect(entries.map(({ label }) => label)).toEqual(values.toReversed());
});

test("a missing value is grey, and neither a group nor the end of a scale", () => {
  const groups = colouringOf({ name: "sex", kind: "group", values: ["null", null] });
  expect(groups.marks.map(({ colour }) => colour === NO_VALUE_COLOUR)).toEqual([false, true]);
  const numbers = colouringOf({ name: "age", kind: "number", values: [7, null, 3] });
  expect(numbers.range).toEqual([3, 7]);
  expect(numbers.marks[1].colour).toBe(NO_VALUE_COLOUR);
  expect(numbers.entries.map(({ label }) => label)).toEqual(["No value"]);
});
