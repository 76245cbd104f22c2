import { expect, test } from "vitest";
import { type Side, SOURCE, TARGET } from "../viewer/scene";
import { afterPick, type Pinning } from "./pins";

function picked(...picks: [Side, number][]): Pinning {
  return picks.reduce<Pinning>((pinning, pick) => afterPick(pinning, ...pick), { pins: [] });
}

test("a pin starts on either shape, and a second pick on the same shape moves it", () => {
  expect(picked([TARGET, 9], [TARGET, 7], [SOURCE, 1])).toEqual({ pins: [[1, 7]] });
});

test("pinning a vertex again replaces its pin", () => {
  expect(picked([SOURCE, 1], [TARGET, 7], [SOURCE, 1], [TARGET, 8])).toEqual({ pins: [[1, 8]] });
});
