import { useMemo, useState } from "preact/hooks";
import type { Atlas } from "../api/types";
import { Downloads } from "../jobs/Downloads";
import { Segments, Toggle } from "../ui/fields";
import { Placeholder } from "../ui/Placeholder";
import { Section } from "../ui/Section";
import { Tabs } from "../ui/Tabs";
import { formatCount } from "../ui/text";
import { GroupsPanel, MEAN, type Shown, shapeNames } from "./GroupsPanel";
import { MeanViewer } from "./MeanViewer";
import { ModesPanel } from "./ModesPanel";
import { ScorePlot } from "./ScorePlot";
import { SIGNIFICANCE, type Statistics, shapeAt, useComparison, useStatistics } from "./useStatistics";

const VIEWS = { shape: "Shape", variation: "Variation", difference: "Difference" };
const BUILT_IN = ["side", "centroid size", "log centroid size"];

type View = keyof typeof VIEWS;

interface Props {
  atlas: Atlas;
  keepsSize: boolean;
  onKeepsSize: (keepsSize: boolean) => void;
}

export default function AtlasResult(props: Props) {
  const { data, error, failureReason } = useStatistics(props.atlas, props.keepsSize);
  if (!data || error) return <Placeholder error={failureReason}>Loading the statistics</Placeholder>;
  return <Workspace {...props} statistics={data} />;
}

function Workspace({ atlas, statistics, keepsSize, onKeepsSize }: Props & { statistics: Statistics }) {
  const { covariates, names, mean } = statistics;
  const [tab, setTab] = useState("modes");
  const [meanView, setMeanView] = useState<View>("shape");
  const [amounts, setAmounts] = useState<number[]>([]);
  const [column, setColumn] = useState<string>();
  const [shown, setShown] = useState<Shown>(MEAN);
  const [onlySignificant, setOnlySignificant] = useState(true);
  const covariate =
    covariates.find(({ name }) => name === column) ??
    covariates.find(({ name }) => !BUILT_IN.includes(name)) ??
    covariates[0];
  const isComparing = tab === "groups";
  const view = isComparing ? "difference" : meanView;
  const comparing = useComparison(atlas.id, statistics, isComparing ? covariate.name : undefined);
  const comparison = comparing.data;
  const group = comparison?.shapes[shown.shape];

  const shape = useMemo(() => {
    if (!isComparing) return shapeAt(statistics, amounts);
    return group ? mean.map((value, at) => value + shown.exaggeration * (group[at] - value)) : mean;
  }, [statistics, isComparing, amounts, group, shown]);

  function openView(name: View) {
    setTab(name === "difference" ? "groups" : isComparing ? "modes" : tab);
    if (name !== "difference") setMeanView(name);
  }

  function choose(name: string) {
    setColumn(name);
    setShown({ ...shown, shape: MEAN.shape });
  }

  function move(to: number[]) {
    setAmounts(to);
    setTab("modes");
  }

  const moves = amounts.flatMap((amount, mode) => (amount ? `PC ${mode + 1} at ${amount.toFixed(2)} SD` : []));
  const ofGroup =
    comparison && group
      ? `for ${shapeNames(comparison)[shown.shape]}${shown.exaggeration > 1 ? `, exaggerated ${shown.exaggeration} times` : ""}`
      : "";
  const hints = {
    shape: "Move a slider, or click in the plot, to see the shape there.",
    variation: "How far each place strays from the mean, as a standard deviation.",
    difference: onlySignificant
      ? `Where shape differs by ${covariate.name}. Grey is not significant at ${SIGNIFICANCE}, corrected over all vertices.`
      : `How much shape differs by ${covariate.name}, chance included.`,
  };
  const fields = {
    shape: undefined,
    variation: statistics.variation,
    difference: onlySignificant ? comparison?.significant : comparison?.effect,
  };
  return (
    <div class="workspace with-plot">
      <MeanViewer
        statistics={statistics}
        shape={shape}
        caption={
          (isComparing ? ofGroup : moves.length && `with ${moves.join(", ")}`) ||
          `of ${formatCount(names.length, "specimen")}`
        }
        field={fields[view]}
        hint={hints[view]}
        provenance={`homolog atlas ${atlas.id}, result ${statistics.result}`}
        toolbar={<Segments<View> label="View" choices={VIEWS} value={view} onChange={openView} />}
      >
        {isComparing && <Toggle label="Only significant" value={onlySignificant} onChange={setOnlySignificant} />}
      </MeanViewer>
      <ScorePlot
        {...{ atlas, statistics, covariate }}
        amounts={isComparing ? undefined : amounts}
        onAmounts={move}
        onCovariate={choose}
      />
      <Tabs
        current={tab}
        onChange={setTab}
        panels={{
          modes: <ModesPanel {...{ statistics, amounts, keepsSize, onKeepsSize }} onAmounts={setAmounts} />,
          groups: (
            <GroupsPanel
              {...{ atlas, statistics, covariate, comparing, shown }}
              onCovariate={choose}
              onShown={setShown}
            />
          ),
          download: (
            <Section title="Download">
              {atlas.status === "succeeded" ? (
                <Downloads downloads={atlas.downloads} />
              ) : (
                <small>Your last change is not yet in the atlas. The downloads return when it is.</small>
              )}
            </Section>
          ),
        }}
      />
    </div>
  );
}
