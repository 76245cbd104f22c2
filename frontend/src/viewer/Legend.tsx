import { capitalised, formatNumber } from "../ui/text";
import { type Field, SCALE_STOPS } from "./colours";

export function legendTitle({ name, unit }: Field): string {
  return capitalised(unit ? `${name} (${unit})` : name);
}

export function legendTicks({ maximum, unit }: Field): string[] {
  return ["0", formatNumber(maximum / 2), `${unit ? "≥ " : ""}${formatNumber(maximum)}`];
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
