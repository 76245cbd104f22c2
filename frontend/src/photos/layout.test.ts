import { cross, range } from "d3-array";
import { expect, test } from "vitest";
import { backbone, layOut, PHOTO_WIDTH } from "./layout";

const clique = (photos: number[]) =>
  cross(photos, photos, (source, target) => ({ source, target, inliers: 1000 - target + source })).filter(
    ({ source, target }) => source < target,
  );
const bridge = { source: 3, target: 25, inliers: 15 };
const edges = [...clique(range(20)), ...clique(range(20, 40)), bridge];

test("the backbone drops most pairs, but never the one that holds a group together", () => {
  const kept = backbone(edges);
  expect(kept.length).toBeLessThan(edges.length / 3);
  expect(kept).toContain(bridge);
  expect(new Set(kept.flatMap(({ source, target }) => [source, target])).size).toBe(40);
});

test("no photo covers another", () => {
  const places = [...layOut(edges).places.values()];
  const gaps = cross(places, places, (a, b) => (a === b ? Infinity : Math.hypot(a.x - b.x, a.y - b.y)));
  expect(Math.min(...gaps)).toBeGreaterThan(1.25 * PHOTO_WIDTH);
});
