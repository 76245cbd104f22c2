/** Where each photo lies in the graph of verified pairs. */
import { extent, max, range } from "d3-array";
import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";

const STRONGEST_PAIRS = 4; // of each photo
const TICKS = 300;
export const PHOTO_WIDTH = 60;

export interface Edge {
  source: number;
  target: number;
  inliers: number;
}

/** Each photo's strongest pairs, and those that hold its group together. All would make a hairball. */
export function backbone(edges: Edge[]): Edge[] {
  const count = 1 + (max(edges, ({ source, target }) => Math.max(source, target)) ?? 0);
  const degrees = new Uint32Array(count);
  const parents = range(count);
  const root = (photo: number) => {
    let at = photo;
    while (parents[at] !== at) at = parents[at] = parents[parents[at]];
    return at;
  };
  return edges
    .toSorted((a, b) => b.inliers - a.inliers)
    .filter(({ source, target }) => {
      const isBridge = root(source) !== root(target);
      parents[root(source)] = root(target);
      return Math.min(degrees[source]++, degrees[target]++) < STRONGEST_PAIRS || isBridge;
    });
}

export type Layout = ReturnType<typeof layOut>;

/** The places of the photos that have a pair, and the box round them. */
export function layOut(pairs: Edge[]) {
  const edges = backbone(pairs);
  const nodes = walk(edges).map((photo, place, { length }) => {
    const [angle, radius] = [(2 * Math.PI * place) / length, (PHOTO_WIDTH * length) / (2 * Math.PI)];
    return { photo, x: radius * Math.cos(angle), y: radius * Math.sin(angle) };
  });
  const links = edges.map(({ source, target }) => ({ source, target }));
  forceSimulation(nodes)
    .force(
      "pairs",
      forceLink<(typeof nodes)[number], (typeof links)[number]>(links)
        .id(({ photo }) => photo)
        .distance(2.2 * PHOTO_WIDTH),
    )
    .force("apart", forceManyBody().strength(-8 * PHOTO_WIDTH))
    .force("overlap", forceCollide(0.7 * PHOTO_WIDTH))
    .force("x", forceX().strength(0.03))
    .force("y", forceY().strength(0.05)) // a screen is wider than it is high
    .stop()
    .tick(TICKS);
  const [[left = 0, right = 0], [top = 0, bottom = 0]] = [extent(nodes, ({ x }) => x), extent(nodes, ({ y }) => y)];
  return {
    pairs,
    strongest: edges,
    places: new Map(nodes.map((node) => [node.photo, node])),
    box: [left - PHOTO_WIDTH, top - PHOTO_WIDTH, right - left + 2 * PHOTO_WIDTH, bottom - top + 2 * PHOTO_WIDTH],
  };
}

/** Depth first along the strongest pairs. Started round a circle in this order, a sequence does not cross itself. */
function walk(edges: Edge[]): number[] {
  const ends = edges.flatMap(({ source, target }) => [
    [source, target],
    [target, source],
  ]);
  const neighbours = Map.groupBy(ends.reverse(), ([photo]) => photo);
  const seen = new Set<number>();
  for (const waiting = [...neighbours.keys()].sort((a, b) => b - a); waiting.length; ) {
    const photo = waiting.pop() as number;
    if (!seen.has(photo)) waiting.push(...(neighbours.get(photo) ?? []).map(([, other]) => other));
    seen.add(photo);
  }
  return [...seen];
}
