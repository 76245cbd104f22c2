import { ticks } from "d3-array";
import { useState } from "preact/hooks";
import type { Measure } from "../api/types";
import { formatNumber, formatShare } from "../ui/text";

const [WIDTH, HEIGHT] = [320, 176];
const [LEFT, RIGHT, TOP, BOTTOM] = [38, WIDTH - 12, 8, HEIGHT - 22];
const USUAL_SHARE = 0.9;

/** The share of the errors that lie within each threshold. */
export function Curve({ measure: { thresholds, shares, scale_max: maximum, unit } }: { measure: Measure }) {
  const [pointed, setPointed] = useState<number>();
  const x = (threshold: number) => LEFT + (threshold / maximum) * (RIGHT - LEFT);
  const y = (share: number) => BOTTOM - share * (BOTTOM - TOP);
  const line = thresholds.map((threshold, step) => `${x(threshold)},${y(shares[step])}`).join(" ");
  const last = shares.length - 1;
  const marked = pointed ?? shares.findIndex((share, step) => share >= USUAL_SHARE || step === last);

  function point(event: PointerEvent) {
    const { left, width } = (event.currentTarget as Element).getBoundingClientRect();
    const along = (((event.clientX - left) / width) * WIDTH - LEFT) / (RIGHT - LEFT);
    setPointed(Math.round(Math.min(Math.max(along, 0), 1) * last));
  }

  return (
    <figure class="curve">
      <svg
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        role="img"
        aria-label="Cumulative error curve"
        onPointerMove={point}
        onPointerLeave={() => setPointed(undefined)}
      >
        {ticks(0, 1, 5).map((share) => (
          <g key={share}>
            <line x1={LEFT} x2={RIGHT} y1={y(share)} y2={y(share)} />
            <text x={LEFT - 6} y={y(share) + 4} text-anchor="end">
              {formatShare(share)}
            </text>
          </g>
        ))}
        {ticks(0, maximum, 5).map((threshold) => (
          <text key={threshold} x={x(threshold)} y={BOTTOM + 16} text-anchor="middle">
            {formatNumber(threshold)}
          </text>
        ))}
        <polygon points={`${LEFT},${BOTTOM} ${line} ${RIGHT},${BOTTOM}`} />
        <polyline points={line} />
        <circle cx={x(thresholds[marked])} cy={y(shares[marked])} r={4} />
      </svg>
      <figcaption>
        {formatShare(shares[marked])} are within {formatNumber(thresholds[marked])} {unit}
      </figcaption>
    </figure>
  );
}
