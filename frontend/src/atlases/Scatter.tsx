import { extent } from "d3-array";
import { scaleLinear } from "d3-scale";
import type { Colouring } from "./colouring";
import { legendHeight, PlotLegend } from "./PlotLegend";

const [LEFT_PIXELS, RIGHT_PIXELS, TOP_PIXELS, AXIS_PIXELS] = [58, 14, 12, 58];
const LEAST_HEIGHT_PIXELS = 200;
const PIXELS_PER_TICK = 70;
const FILL = 0.88;

type Point = [x: number, y: number];

interface Props {
  size: { width: number; height: number };
  titles: [x: string, y: string];
  specimens: { name: string; address?: string; at: Point; isDoubtful: boolean }[];
  covariate: string;
  colouring: Colouring;
  /** The shape that the viewer shows. */
  cross?: Point;
  onCross: (at: Point) => void;
  onPoint: (specimen?: number) => void;
}

/** Both axes have one scale, so that distances in the plot are Procrustes distances. It needs no style sheet. */
export function Scatter({ size, titles, specimens, covariate, colouring, cross, onCross, onPoint }: Props) {
  const { width } = size;
  const right = width - RIGHT_PIXELS;
  const below = AXIS_PIXELS + legendHeight(colouring, right - LEFT_PIXELS);
  const bottom = Math.max(size.height - below, LEAST_HEIGHT_PIXELS);
  const ranges = [
    [LEFT_PIXELS, right],
    [bottom, TOP_PIXELS],
  ];
  const lengths = ranges.map(([from, to]) => Math.abs(to - from));
  const spans = [0, 1].map((axis) => extent(specimens, ({ at }) => at[axis]) as Point);
  const perPixel = Math.max(...spans.map(([low, high], axis) => (high - low) / lengths[axis])) / FILL || 1;
  const [x, y] = spans.map(([low, high], axis) =>
    scaleLinear(
      [-1, 1].map((end) => (low + high + end * perPixel * lengths[axis]) / 2),
      ranges[axis],
    ),
  );
  const [xTicks, yTicks] = [x, y].map((scale, axis) => {
    const count = lengths[axis] / PIXELS_PER_TICK;
    return scale.ticks(count).map((tick) => ({ at: scale(tick), text: scale.tickFormat(count)(tick), isZero: !tick }));
  });

  const isInside = (at: Point) =>
    [x, y].every((scale, axis) => scale.domain()[0] <= at[axis] && at[axis] <= scale.domain()[1]);

  function moveCross(event: MouseEvent) {
    const { left, top } = (event.currentTarget as Element).getBoundingClientRect();
    onCross([x.invert(event.clientX - left + LEFT_PIXELS), y.invert(event.clientY - top + TOP_PIXELS)]);
  }

  return (
    <svg
      width={width}
      height={bottom + below}
      aria-label="Scatter plot"
      font-family="Inter Variable, Arial, sans-serif"
      font-size={12}
    >
      <g stroke="currentColor">
        {xTicks.map(({ at, isZero }) => (
          <path key={at} d={`M${at} ${TOP_PIXELS}V${bottom}`} opacity={isZero ? 0.3 : 0.08} />
        ))}
        {yTicks.map(({ at, isZero }) => (
          <path key={at} d={`M${LEFT_PIXELS} ${at}H${right}`} opacity={isZero ? 0.3 : 0.08} />
        ))}
      </g>
      <g fill="currentColor" text-anchor="middle">
        {xTicks.map(({ at, text }) => (
          <text key={at} x={at} y={bottom + 16} opacity={0.7}>
            {text}
          </text>
        ))}
        {yTicks.map(({ at, text }) => (
          <text key={at} x={LEFT_PIXELS - 6} y={at + 4} opacity={0.7} text-anchor="end">
            {text}
          </text>
        ))}
        <text x={(LEFT_PIXELS + right) / 2} y={bottom + 34}>
          {titles[0]}
        </text>
        <text transform={`translate(14 ${(TOP_PIXELS + bottom) / 2}) rotate(-90)`}>{titles[1]}</text>
      </g>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the sliders do the same by keyboard */}
      <rect
        x={LEFT_PIXELS}
        y={TOP_PIXELS}
        width={lengths[0]}
        height={lengths[1]}
        fill="none"
        stroke="currentColor"
        stroke-opacity={0.3}
        pointer-events="all"
        onClick={moveCross}
      />
      {specimens.map(({ name, address, at, isDoubtful }, place) => (
        <a key={name} href={address} aria-label={name} tabindex={-1}>
          <path
            d={colouring.marks[place].symbol}
            transform={`translate(${x(at[0])} ${y(at[1])})`}
            fill={colouring.marks[place].colour}
            fill-opacity={isDoubtful ? 0 : 0.85}
            stroke={colouring.marks[place].colour}
            stroke-width={isDoubtful ? 1.5 : 0}
            onPointerEnter={() => onPoint(place)}
            onPointerLeave={() => onPoint()}
          >
            <title>{name}</title>
          </path>
        </a>
      ))}
      {cross && isInside(cross) && <path class="cross" d={`M${x(cross[0]) - 7} ${y(cross[1])}h14m-7-7v14`} />}
      <g transform={`translate(${LEFT_PIXELS} ${bottom + AXIS_PIXELS})`}>
        <PlotLegend title={covariate} colouring={colouring} width={right - LEFT_PIXELS} />
      </g>
    </svg>
  );
}
