/** Matches between sparse points, drawn as lines: what point sets and images share. */
import { formatCount } from "../ui/text";
import type { Projection } from "./camera";
import { cssColour, describeValue, type Field } from "./colours";
import { type Both, type Probe, type Side, SOURCE, TARGET } from "./scene";
import type { Sketch } from "./sketch";

const MAX_LINES = 300;
const MAX_ENDS = 5000;
const MAX_LOCATED = 20_000;
const REACH_PIXELS = 14;

export interface Links {
  points: Both<Float32Array>;
  /** The pane that shows each side. */
  panes: Both<number>;
  /** For each side's rows, the partner's row; -1 if it has none, or the filter hides it. */
  partners: Both<Int32Array>;
  /** The source rows that have a partner. */
  rows: number[];
}

export function keptLinks(
  points: Both<Float32Array>,
  panes: Both<number>,
  index: Int32Array,
  keep: (row: number) => boolean,
): Links {
  const forward = index.map((partner, row) => (partner >= 0 && keep(row) ? partner : -1));
  const backward = new Int32Array(points[TARGET].length / 3).fill(-1);
  const rows: number[] = [];
  forward.forEach((partner, row) => {
    if (partner < 0) return;
    backward[partner] = row;
    rows.push(row);
  });
  return { points, panes, partners: [forward, backward], rows };
}

function ends(sketch: Sketch, { points, panes }: Links, rows: Both<number>) {
  const end = (side: Side) => (rows[side] < 0 ? null : sketch.locate(panes[side], points[side], rows[side]));
  return [end(SOURCE), end(TARGET)] as const;
}

/** At most `count` of the items, evenly spread. */
function thinned<T>(items: T[], count: number): T[] {
  if (items.length <= count) return items;
  return Array.from({ length: count }, (_, at) => items[Math.floor((at * items.length) / count)]);
}

/** Draw the matches whose ends are both in sight, thinned evenly when they would hide everything. */
export function drawLinks(sketch: Sketch, links: Links, colours: Uint8Array, shown = { lines: true, ends: false }) {
  const located = thinned(links.rows, MAX_LOCATED).map((row) => ({
    row,
    spots: ends(sketch, links, [row, links.partners[SOURCE][row]]),
  }));
  const inSight = located.filter(({ spots }) => spots.every(Boolean));
  const lines = shown.lines ? thinned(inSight, MAX_LINES) : [];
  const opacity = Math.min(Math.max(5 / Math.sqrt(lines.length), 0.35), 0.85);
  for (const { row, spots } of lines) sketch.line(...spots, cssColour(colours, row), 1, opacity);
  for (const { row, spots } of shown.ends ? thinned(located, MAX_ENDS) : []) {
    for (const spot of spots) sketch.speck(spot, cssColour(colours, row));
  }
}

export function countLinks(links: Links, matched: number): string {
  const limit = links.rows.length > MAX_LINES ? ` At most ${formatCount(MAX_LINES)} lines are drawn at once.` : "";
  return `${formatCount(links.rows.length)} of ${formatCount(matched)} matches shown.${limit}`;
}

export interface Naming {
  name(side: Side, row: number): string;
  fields: Field[];
  onlyMatched: boolean;
}

export function probeLinks(links: Links, { name, fields, onlyMatched }: Naming) {
  return (pane: Side, projection: Projection, x: number, y: number): Probe | null => {
    for (const side of [SOURCE, TARGET] as const) {
      const partners = links.partners[side];
      const allowed = (row: number) => !onlyMatched || partners[row] >= 0;
      const row = links.panes[side] === pane ? projection.nearest(links.points[side], x, y, REACH_PIXELS, allowed) : -1;
      if (row < 0) continue;
      const rows: Both<number> = side === SOURCE ? [row, partners[row]] : [partners[row], row];
      const values = () => fields.map((field) => describeValue(field, rows[SOURCE])).join("");
      const text =
        partners[row] < 0
          ? `${name(side, row)} has no match shown`
          : `${name(SOURCE, rows[SOURCE])} → ${name(TARGET, rows[TARGET])}${values()}`;
      const draw = (sketch: Sketch) => {
        const spots = ends(sketch, links, rows);
        sketch.highlight(...spots);
        for (const spot of spots) sketch.ring(spot);
      };
      return { side, row, text, draw };
    }
    return null;
  };
}
