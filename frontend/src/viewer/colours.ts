import { interpolateViridis } from "d3-scale-chromatic";
import type { Box3 } from "three";
import { formatNumber } from "../ui/text";

const NO_VALUE_GREY = 128;
export const NO_VALUE_COLOUR = `rgb(${NO_VALUE_GREY} ${NO_VALUE_GREY} ${NO_VALUE_GREY})`;
const RAMP_STEPS = 256;
const RAMP = Array.from({ length: RAMP_STEPS }, (_, step) => {
  const hex = Number.parseInt(interpolateViridis(step / (RAMP_STEPS - 1)).slice(1), 16);
  return [hex >> 16, (hex >> 8) & 255, hex & 255];
});

/** Evenly spaced colours of the scale, for a legend. */
export const SCALE_STOPS = Array.from({ length: 11 }, (_, stop) => interpolateViridis(stop / 10));

/** One number per element, shown on a perceptually uniform scale from 0 to `maximum`. NaN is grey. */
export interface Field {
  name: string;
  unit: string;
  maximum: number;
  values: Float32Array;
}

export function confidenceField(values: Float32Array, index: Int32Array): Field {
  const ofMatched = values.map((value, row) => (index[row] < 0 ? Number.NaN : value));
  return { name: "confidence", unit: "", maximum: 1, values: ofMatched };
}

export function describeValue({ name, unit, values }: Field, row: number): string {
  return Number.isNaN(values[row]) ? "" : ` · ${name} ${formatNumber(values[row])} ${unit}`.trimEnd();
}

export function fieldColours({ values, maximum }: Field): Uint8Array {
  const colours = new Uint8Array(3 * values.length).fill(NO_VALUE_GREY);
  values.forEach((value, row) => {
    if (Number.isNaN(value)) return;
    colours.set(RAMP[Math.round(Math.min(Math.max(value / maximum, 0), 1) * (RAMP_STEPS - 1))], 3 * row);
  });
  return colours;
}

/** Colour by place in a box, by the same rule as the coloured PLY downloads. */
export function placeColours(points: Float32Array, box: Box3, flat = false): Uint8Array {
  const colours = new Uint8Array(points.length).fill(NO_VALUE_GREY);
  const share = (value: number, low: number, high: number) =>
    high > low ? Math.min(Math.max((value - low) / (high - low), 0), 1) : 0.5;
  const channel = (t: number) => Math.round(255 * (0.12 + 0.83 * t));
  for (let at = 0; at < points.length; at += 3) {
    if (Number.isNaN(points[at] + points[at + 1] + points[at + 2])) continue;
    const x = share(points[at], box.min.x, box.max.x);
    const y = share(points[at + 1], box.min.y, box.max.y);
    colours[at] = channel(x);
    colours[at + 1] = channel(y);
    colours[at + 2] = channel(flat ? 1 - (x + y) / 2 : share(points[at + 2], box.min.z, box.max.z));
  }
  return colours;
}

/** The colours of the rows that `index` names; grey where it is -1. */
export function gatherColours(colours: Uint8Array, index: Int32Array): Uint8Array {
  const gathered = new Uint8Array(3 * index.length).fill(NO_VALUE_GREY);
  for (let at = 0; at < gathered.length; at++) {
    const row = index[Math.floor(at / 3)];
    if (row >= 0) gathered[at] = colours[3 * row + (at % 3)];
  }
  return gathered;
}

export function plainColours(count: number): Uint8Array {
  return new Uint8Array(3 * count).fill(200);
}

export function cssColour(colours: Uint8Array, row: number): string {
  return `rgb(${colours[3 * row]} ${colours[3 * row + 1]} ${colours[3 * row + 2]})`;
}
