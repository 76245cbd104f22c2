import { atlases } from "../api/client";
import type { Atlas } from "../api/types";
import { useAction } from "../api/useAction";
import { Button, Spinner } from "../ui/buttons";
import { Facts } from "../ui/Facts";
import { FileDrop } from "../ui/FileDrop";
import { Select, Slider } from "../ui/fields";
import { Notice, Problem } from "../ui/Notice";
import { Disclosure, Section } from "../ui/Section";
import { formatCount, formatFigure, formatList, formatNumber, formatShare } from "../ui/text";
import type { Covariate } from "./colouring";
import { CovariateSelect } from "./ScorePlot";
import { TABLE_SUFFIXES } from "./specimens";
import type { Comparison, Statistics, useComparison } from "./useStatistics";

const EXAGGERATIONS = [1, 5];

/** Which of a comparison's shapes the viewer shows, and by how much its difference from the mean is multiplied. */
export interface Shown {
  shape: number;
  exaggeration: number;
}

export const MEAN: Shown = { shape: -1, exaggeration: 1 };

export function shapeNames({ column, groups, range }: Comparison): string[] {
  return range?.map((end) => `${column} ${formatNumber(end)}`) ?? groups.map(({ name }) => name);
}

interface Props {
  atlas: Atlas;
  statistics: Statistics;
  covariate: Covariate;
  onCovariate: (name: string) => void;
  comparing: ReturnType<typeof useComparison>;
  shown: Shown;
  onShown: (shown: Shown) => void;
}

export function GroupsPanel({ atlas, statistics, covariate, onCovariate, comparing, shown, onShown }: Props) {
  return (
    <>
      <Section title="Test">
        <CovariateSelect label="Compare by" {...{ statistics, covariate, onCovariate }} />
        {comparing.isFetching && (
          <p class="row muted" role="status">
            <Spinner /> Testing…
          </p>
        )}
        <Problem error={comparing.error} />
        {comparing.data && <Test comparison={comparing.data} shown={shown} onShown={onShown} />}
      </Section>
      <Covariates atlas={atlas} statistics={statistics} />
    </>
  );
}

function Test({ comparison, shown, onShown }: { comparison: Comparison } & Pick<Props, "shown" | "onShown">) {
  const { kind, count, r_squared, f, p_value, permutations, significant_share, groups, pairs } = comparison;
  const among = groups.map(({ name, count }) => `${count} ${name}`);
  return (
    <>
      <Facts
        large
        rows={[
          ["p", formatFigure(p_value)],
          ["R²", formatFigure(r_squared)],
          ["F", formatNumber(f)],
        ]}
      />
      <small>
        {kind === "group" ? "Procrustes ANOVA" : "Regression"} of {formatCount(count, "specimen")}
        {among.length > 0 && ` (${formatList(among)})`}, with {formatCount(permutations, "permutation")}. The difference
        is significant on {formatShare(significant_share)} of the surface.
      </small>
      {pairs.length > 1 && (
        <Disclosure title="Each pair of groups">
          <Facts
            rows={pairs.map(({ first, second, distance, p_value }) => [
              `${first} and ${second}`,
              `distance ${formatFigure(distance)}, p ${formatFigure(p_value)}`,
            ])}
          />
        </Disclosure>
      )}
      <Select
        label="Shape shown"
        choices={{ ...Object.fromEntries(shapeNames(comparison).entries()), [MEAN.shape]: "The mean of all" }}
        value={String(shown.shape)}
        onChange={(shape) => onShown({ ...shown, shape: Number(shape) })}
      />
      {shown.shape !== MEAN.shape && (
        <Slider
          label="Exaggerate"
          range={EXAGGERATIONS}
          value={shown.exaggeration}
          onChange={(exaggeration) => onShown({ ...shown, exaggeration })}
        />
      )}
    </>
  );
}

function Covariates({ atlas, statistics: { unjoined } }: Pick<Props, "atlas" | "statistics">) {
  const action = useAction();
  return (
    <Section title="Covariates">
      {unjoined.specimens.length + unjoined.rows.length > 0 && (
        <Notice tone="warning" title="Some names do not join">
          {unjoined.specimens.length > 0 && <p>Not in the table: {unjoined.specimens.join(", ")}</p>}
          {unjoined.rows.length > 0 && <p>Not among the specimens: {unjoined.rows.join(", ")}</p>}
        </Notice>
      )}
      <FileDrop
        label="Table of covariates"
        hint={
          atlas.covariates
            ? `Now ${atlas.covariates}. Choose another to replace it`
            : "A CSV with the specimens’ names, and a column for each group or number"
        }
        suffixes={TABLE_SUFFIXES}
        files={[]}
        onFiles={([file]) => action.run((watch) => atlases.setCovariates(atlas.id, file, watch))}
      />
      <Problem error={action.error} />
      {atlas.covariates && (
        <div class="row">
          <Button onClick={() => action.run(() => atlases.removeCovariates(atlas.id))}>Remove the table</Button>
        </div>
      )}
    </Section>
  );
}
