import { ImageDown } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import type { Atlas } from "../api/types";
import { IconButton } from "../ui/buttons";
import { Select } from "../ui/fields";
import { specimenAddress } from "../ui/navigation";
import { saveSvg } from "../ui/saveSvg";
import { formatNumber } from "../ui/text";
import { useSize } from "../ui/useSize";
import { type Covariate, colouringOf } from "./colouring";
import { MOST_DEVIATIONS, modeName } from "./ModesPanel";
import { Scatter } from "./Scatter";
import type { Statistics } from "./useStatistics";

const AXES = ["Across", "Up"];
const HINT = "Click a specimen to open it. A hollow one is doubtful.";

interface Props {
  atlas: Atlas;
  statistics: Statistics;
  covariate: Covariate;
  onCovariate: (name: string) => void;
  /** Where the viewer's shape lies, in standard deviations along each mode. */
  amounts?: number[];
  onAmounts: (amounts: number[]) => void;
}

export function CovariateSelect({
  label,
  statistics,
  covariate,
  onCovariate,
}: { label: string } & Pick<Props, "statistics" | "covariate" | "onCovariate">) {
  const choices = Object.fromEntries(statistics.covariates.map(({ name }) => [name, name]));
  return <Select label={label} choices={choices} value={covariate.name} onChange={onCovariate} />;
}

export function ScorePlot({ atlas, statistics, covariate, onCovariate, amounts, onAmounts }: Props) {
  const { names, rows, scores, deviations } = statistics;
  const [chosen, setChosen] = useState([0, 1]);
  const [pointed, setPointed] = useState<number>();
  const [frame, size] = useSize<HTMLDivElement>();
  const axes = chosen.map((mode) => Math.min(mode, deviations.length - 1));
  const along = <T,>(valueFor: (mode: number) => T): [T, T] => [valueFor(axes[0]), valueFor(axes[1])];
  const colouring = useMemo(() => colouringOf(covariate), [covariate]);
  const doubtful = new Set<number | null>(atlas.rows.filter(({ is_doubtful }) => is_doubtful).map(({ row }) => row));
  const specimens = names.map((name, place) => ({
    name,
    address: rows[place] === null ? undefined : specimenAddress(atlas.id, rows[place]),
    at: along((mode) => scores[place][mode] ?? 0),
    isDoubtful: doubtful.has(rows[place]),
  }));

  function moveTo(at: number[]) {
    const moved = deviations.map((deviation, mode) => at[axes.indexOf(mode)] / deviation || 0);
    onAmounts(moved.map((amount) => Math.min(Math.max(amount, -MOST_DEVIATIONS), MOST_DEVIATIONS)));
  }

  function describe(place: number) {
    const value = covariate.values[place];
    return `${names[place]} · ${covariate.name}: ${typeof value === "string" ? value : formatNumber(value)}`;
  }

  const save = () => saveSvg(frame.current?.querySelector("svg") as SVGSVGElement, "scores.svg", ".cross");
  return (
    <section class="viewer card" aria-label="Scores">
      <div class="viewer-bar">
        <div class="viewer-settings">
          {AXES.map((label, axis) => (
            <Select
              key={label}
              label={label}
              choices={Object.fromEntries(deviations.map((_, mode) => [mode, `PC ${mode + 1}`]))}
              value={String(axes[axis])}
              onChange={(mode) => setChosen(axes.with(axis, Number(mode)))}
            />
          ))}
        </div>
        <div class="viewer-tools">
          <IconButton label="Save the plot as SVG" icon={ImageDown} onClick={save} />
        </div>
      </div>
      <div class="stage plot" ref={frame}>
        {size && deviations.length > 0 && (
          <Scatter
            {...{ size, specimens, colouring }}
            titles={along((mode) => modeName(statistics, mode))}
            covariate={covariate.name}
            cross={amounts && along((mode) => (amounts[mode] ?? 0) * deviations[mode])}
            onCross={moveTo}
            onPoint={setPointed}
          />
        )}
      </div>
      <div class="viewer-foot">
        <output class={pointed === undefined ? "readout muted" : "readout"} aria-label="Specimen under the pointer">
          {pointed === undefined ? HINT : describe(pointed)}
        </output>
        <div class="viewer-settings">
          <CovariateSelect label="Colour by" {...{ statistics, covariate, onCovariate }} />
        </div>
      </div>
    </section>
  );
}
