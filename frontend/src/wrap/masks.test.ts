import { expect, test } from "vitest";
import { dab, flagsOf, maskOf } from "./masks";

const regions = { "group:hair": "0-2", "material:Eye": "5,7" };

test("a mask holds the vertices of all its selectors, and a bare name is a group or a material", () => {
  expect([...flagsOf(["hair", "material:Eye", "vertices:2-3", "constructor"], regions, 8)]).toEqual([
    1, 1, 1, 1, 0, 1, 0, 1,
  ]);
});

test("painting keeps whole regions by name, and one that is partly erased by number", () => {
  const flags = Uint8Array.of(1, 0, 1, 1, 0, 1, 0, 1, 1);
  const mask = maskOf(flags, ["group:hair", "material:Eye", "vertices:4"], regions);
  expect(mask).toEqual(["material:Eye", "vertices:0,2-3,8"]);
  expect(flagsOf(mask, regions, flags.length)).toEqual(flags);
  expect(maskOf(new Uint8Array(9), mask, regions)).toEqual([]);
});

test("a dab reaches what lies within its radius, and no missing vertex", () => {
  const flags = new Uint8Array(4);
  dab(flags, Float32Array.of(0, 0, 0, 1, 0, 0, 1, 0.9, 0, Number.NaN, 0, 0), 2, 1, 1);
  expect([...flags]).toEqual([0, 1, 1, 0]);
});
