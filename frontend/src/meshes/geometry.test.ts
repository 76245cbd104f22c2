import { expect, test } from "vitest";
import { drawableFaces, vertexNormals } from "./geometry";

test("a missing vertex drops its faces, and spoils no normal", () => {
  const points = Float32Array.of(0, 0, 0, 2, 0, 0, 0, 2, 0, Number.NaN, 0, 0);
  const faces = drawableFaces(points, Uint32Array.of(1, 3, 2, 0, 1, 2));
  expect([...faces]).toEqual([0, 1, 2]);
  expect([...vertexNormals(points, faces)]).toEqual([0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 0]);
});
