import { max } from "d3-array";
import { useId } from "preact/hooks";
import { formatFigure, formatNumber } from "../ui/text";
import { SCALE_STOPS } from "../viewer/colours";
import type { Colouring } from "./colouring";

const LINE_PIXELS = 17;
const LETTER_PIXELS = 6.5;
const SYMBOL_PIXELS = 28;
const RAMP_PIXELS = 160;
const MOST_LETTERS = 24;
const MOST_ENTRIES = 45;

function layOut({ entries, range }: Colouring, width: number) {
  const shown = entries.length > MOST_ENTRIES ? [] : entries; // so many would share their marks
  const letters = Math.min(max(shown, ({ label }) => label.length) ?? 0, MOST_LETTERS);
  const step = SYMBOL_PIXELS + LETTER_PIXELS * letters;
  return { shown, step, columns: Math.max(Math.floor(width / step), 1), firstLine: range ? 3 : 1 };
}

export function legendHeight(colouring: Colouring, width: number): number {
  const { shown, columns, firstLine } = layOut(colouring, width);
  return LINE_PIXELS * (firstLine + Math.ceil(shown.length / columns));
}

/** Part of the drawing, so that a saved plot has it. */
export function PlotLegend({ title, colouring, width }: { title: string; colouring: Colouring; width: number }) {
  const ramp = useId();
  const { shown, step, columns, firstLine } = layOut(colouring, width);
  const { range, entries } = colouring;
  return (
    <g fill="currentColor">
      <text font-weight={600}>{shown.length < entries.length ? `${title}: ${entries.length} groups` : title}</text>
      {range && (
        <>
          <linearGradient id={ramp}>
            {SCALE_STOPS.map((colour, stop) => (
              <stop key={colour} offset={stop / (SCALE_STOPS.length - 1)} stop-color={colour} />
            ))}
          </linearGradient>
          <rect y={9} width={RAMP_PIXELS} height={9} fill={`url(#${ramp})`} />
          {range.map((end, place) => (
            <text key={place} x={place * RAMP_PIXELS} y={2 * LINE_PIXELS} text-anchor={place ? "end" : "start"}>
              {Math.abs(end) < 0.1 ? formatFigure(end) : formatNumber(end)}
            </text>
          ))}
        </>
      )}
      {shown.map(({ label, colour, symbol }, place) => (
        <g
          key={place}
          transform={`translate(${step * (place % columns)} ${LINE_PIXELS * (firstLine + Math.floor(place / columns))})`}
        >
          <path d={symbol} fill={colour} transform="translate(6 -4)" />
          <text x={16}>{label.length > MOST_LETTERS ? `${label.slice(0, MOST_LETTERS - 1)}…` : label}</text>
        </g>
      ))}
    </g>
  );
}
