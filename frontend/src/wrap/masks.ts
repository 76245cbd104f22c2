/** A mask is a list of selectors, such as "group:hair" or "vertices:0-99,120", and holds every vertex that one names. */
const VERTICES = "vertices:";

/** The vertices of each named selector, as ranges. */
export type Regions = Record<string, string>;

function spans(selector: string, regions: Regions): [start: number, end: number][] {
  const names = [selector, `group:${selector}`, `material:${selector}`].filter((name) => Object.hasOwn(regions, name));
  const ranges = isPainted(selector) ? selector.slice(VERTICES.length) : names.map((name) => regions[name]).join();
  return ranges
    .split(",")
    .filter(Boolean)
    .map((range) => {
      const [first, last = first] = range.split("-").map(Number);
      return [first, last + 1];
    });
}

export function isPainted(selector: string): boolean {
  return selector.startsWith(VERTICES);
}

export function countVertices(selector: string, regions: Regions): number {
  return spans(selector, regions).reduce((sum, [start, end]) => sum + end - start, 0);
}

/** 1 for each vertex in the mask, else 0. */
export function flagsOf(mask: string[], regions: Regions, count: number): Uint8Array {
  const flags = new Uint8Array(count);
  for (const [start, end] of mask.flatMap((selector) => spans(selector, regions))) flags.fill(1, start, end);
  return flags;
}

/** The mask after painting: the named regions that are still whole, then the other vertices by number. */
export function maskOf(flags: Uint8Array, before: string[], regions: Regions): string[] {
  const isWhole = (name: string) => spans(name, regions).every((span) => flags.subarray(...span).every(Boolean));
  const named = before.filter((selector) => !isPainted(selector) && isWhole(selector));
  const taken = flagsOf(named, regions, flags.length);
  const rest = Uint8Array.from({ length: flags.length + 1 }, (_, vertex) => (taken[vertex] ? 0 : flags[vertex]));
  const ranges: string[] = [];
  for (let first = rest.indexOf(1), end = 0; first >= 0; first = rest.indexOf(1, end)) {
    end = rest.indexOf(0, first);
    ranges.push(end - first > 1 ? `${first}-${end - 1}` : `${first}`);
  }
  return ranges.length ? [...named, VERTICES + ranges.join()] : named;
}

/** Give `value` to every vertex within `radius` of the vertex `centre`. */
export function dab(flags: Uint8Array, points: Float32Array, centre: number, radius: number, value: number): void {
  const [x, y, z] = points.subarray(3 * centre);
  for (let at = 0; at < points.length; at += 3) {
    if ((points[at] - x) ** 2 + (points[at + 1] - y) ** 2 + (points[at + 2] - z) ** 2 <= radius ** 2)
      flags[at / 3] = value;
  }
}
