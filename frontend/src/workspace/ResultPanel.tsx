import type { ComponentChildren } from "preact";
import type { Match } from "../api/types";
import { DOUBTFUL_QUALITY, Quality } from "../jobs/status";
import type { Scoring } from "../score/useScoring";
import { Downloads } from "../ui/Downloads";
import { type Fact, Facts } from "../ui/Facts";
import { Notes, Notice } from "../ui/Notice";
import { Section } from "../ui/Section";
import { capitalised, formatCount, formatNumber, formatShare } from "../ui/text";

const ELEMENTS = { meshes: "vertices", points: "points", images: "keypoints" };
const ADVICE = {
  meshes: "If it is wrong, try the mirrored map or pin a few points, under Correct.",
  points: "The sets may be unrelated, or share too few points.",
  images: "Photos match best when they overlap well and show sharp detail.",
};

interface Props {
  job: Match;
  scoring: Scoring;
  children?: ComponentChildren;
}

export function ResultPanel({ job, scoring, children }: Props) {
  const { kind, quality, matched, source_count, target_count, seconds, candidate, notes } = job.summary;
  const scored = scoring.truthJob?.score?.measures[0];
  const rows: (Fact | undefined | null | "")[] = [
    ["Quality", <Quality key="quality" job={job} />],
    scored && [`Mean ${scored.name}`, `${formatNumber(scored.mean)} ${scored.unit}`],
    ["Matched", `${formatCount(matched)} (${formatShare(matched / (source_count || 1))})`],
    [capitalised(ELEMENTS[kind]), `${formatCount(source_count)} → ${formatCount(target_count)}`],
    candidate ? ["Best start", candidate] : null,
    ["Time", `${formatNumber(seconds)} s`],
  ];
  return (
    <>
      <Section title="Summary">
        <Facts rows={rows.filter((row) => Array.isArray(row))} />
        {quality < DOUBTFUL_QUALITY && (
          <Notice tone="warning" title={matched ? "Check this result" : "Nothing was matched"}>
            {ADVICE[kind]}
          </Notice>
        )}
        <Notes notes={notes} />
        {children}
      </Section>
      <Section title="Download">
        <Downloads downloads={job.downloads} />
      </Section>
    </>
  );
}
