/** How a covariate marks the specimens in a plot. */
import { extent } from "d3-array";
import { interpolateViridis, schemeObservable10 } from "d3-scale-chromatic";
import { NO_VALUE_COLOUR } from "../viewer/colours";

const GROUP_COLOURS = schemeObservable10.slice(0, -1); // the last is grey, which means no value
const SYMBOLS = [
  "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
  "M0-6l5.8 10h-11.6z",
  "M-4.4-4.4h8.8v8.8h-8.8z",
  "M0-6.2l6.2 6.2l-6.2 6.2l-6.2-6.2z",
  "M0 6l5.8-10h-11.6z",
];
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export interface Covariate {
  name: string;
  kind: "group" | "number";
  values: (string | number | null)[];
}

export interface Mark {
  colour: string;
  symbol: string;
}

export interface Colouring {
  marks: Mark[];
  /** The legend: the entries of groups and of missing values, and the two ends of a number. */
  entries: (Mark & { label: string })[];
  range?: [number, number];
}

const UNKNOWN: Mark = { colour: NO_VALUE_COLOUR, symbol: SYMBOLS[0] };

/** Groups differ in both colour and symbol, so that 45 can be told apart, and five in print without colour. */
export function colouringOf({ kind, values }: Covariate): Colouring {
  const known = values.filter((value) => value !== null);
  const unknown = known.length < values.length ? [{ ...UNKNOWN, label: "No value" }] : [];
  if (kind === "number") {
    const [low = 0, high = 0] = extent(known as number[]);
    const colour = (value: number) => interpolateViridis(high > low ? (value - low) / (high - low) : 0.5);
    const marks = values.map((value) => (value === null ? UNKNOWN : { ...UNKNOWN, colour: colour(value as number) }));
    return { marks, entries: unknown, range: [low, high] };
  }
  const groups = [...new Set(known.map(String))].sort(byName).map((label, place) => ({
    label,
    colour: GROUP_COLOURS[place % GROUP_COLOURS.length],
    symbol: SYMBOLS[place % SYMBOLS.length],
  }));
  const byLabel = new Map(groups.map((group) => [group.label, group]));
  const marks = values.map((value) => (value === null ? UNKNOWN : (byLabel.get(String(value)) as Mark)));
  return { marks, entries: [...groups, ...unknown] };
}
