/** Matches between sparse points, drawn as lines: what point sets and images share. */
import { formatCount, formatNumber } from "../text";
import type { Projection } from "./camera";
import { cssColour, type Field } from "./colours";
import { type Both, type Probe, type Side, SOURCE, TARGET } from "./scene";
import type { Sketch } from "./sketch";

const MAX_LINES = 1000;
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

/** Draw the lines whose ends are both in sight, thinned evenly when they would hide everything. */
export function drawLinks(sketch: Sketch, links: Links, colours: Uint8Array): void {
  const endsOf = (row: number) => ends(sketch, links, [row, links.partners[SOURCE][row]]);
  const inSight = links.rows.filter((row) => endsOf(row).every(Boolean));
  const count = Math.min(inSight.length, MAX_LINES);
  const opacity = Math.min(Math.max(7 / Math.sqrt(count), 0.3), 0.85);
  for (let line = 0; line < count; line++) {
    const row = inSight[Math.floor((line * inSight.length) / count)];
    sketch.line(...endsOf(row), cssColour(colours, row), count > 100 ? 1 : 1.4, opacity);
  }
}

export function countLinks(links: Links, matched: number): string {
  const thinned = links.rows.length > MAX_LINES ? ` At most ${formatCount(MAX_LINES)} lines are drawn at once.` : "";
  return `${formatCount(links.rows.length)} of ${formatCount(matched)} matches shown.${thinned}`;
}

export function describeValue({ name, unit, values }: Field, row: number): string {
  return Number.isNaN(values[row]) ? "" : ` · ${name} ${formatNumber(values[row])} ${unit}`.trimEnd();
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
