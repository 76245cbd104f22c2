import { capitalised, formatFigure, formatNumber } from "../ui/text";
import { type Field, SCALE_STOPS } from "./colours";

export function legendTitle({ name, unit }: Field): string {
  return capitalised(unit ? `${name} (${unit})` : name);
}

export function legendTicks({ maximum, unit }: Field): string[] {
  const format = maximum < 0.1 ? formatFigure : formatNumber;
  return ["0", format(maximum / 2), `${unit ? "≥ " : ""}${format(maximum)}`];
}

export function Legend({ field }: { field: Field }) {
  return (
    <figure class="legend" aria-label="Legend">
      <figcaption>{legendTitle(field)}</figcaption>
      <div class="legend-ramp" style={{ background: `linear-gradient(to right, ${SCALE_STOPS.join()})` }} />
      <div class="legend-ticks">
        {legendTicks(field).map((tick) => (
          <span key={tick}>{tick}</span>
        ))}
      </div>
    </figure>
  );
}
