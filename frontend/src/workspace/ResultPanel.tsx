import type { ComponentChildren } from "preact";
import type { Match } from "../api/types";
import { Downloads } from "../jobs/Downloads";
import { describeSide, outcomeOf, Quality } from "../jobs/status";
import type { Scoring } from "../score/useScoring";
import { type Fact, Facts } from "../ui/Facts";
import { Notes } from "../ui/Notice";
import { Section } from "../ui/Section";
import { capitalised, formatCount, formatNumber, formatShare } from "../ui/text";

const ELEMENTS = { meshes: "vertices", points: "points", images: "keypoints" };

interface Props {
  job: Match;
  scoring: Scoring;
  children?: ComponentChildren;
}

export function ResultPanel({ job, scoring, children }: Props) {
  const { kind, matched, source_count, target_count, seconds, candidate, notes, doubt } = job.summary;
  const { matched_shares: shares, is_mirrored: isMirrored, missing_landmarks: missing } = job.summary;
  const scored = scoring.truthJob?.score?.measures[0];
  const rows: (Fact | undefined | null | false)[] = [
    ["Quality", <Quality key="quality" {...outcomeOf(job)} />],
    scored && [`Mean ${scored.name}`, `${formatNumber(scored.mean)} ${scored.unit}`],
    shares
      ? ["Matched", `${formatShare(shares[0])} of source, ${formatShare(shares[1])} of target`]
      : ["Matched", `${formatCount(matched)} (${formatShare(matched / (source_count || 1))})`],
    typeof isMirrored === "boolean" && ["Side", describeSide(isMirrored)],
    [capitalised(ELEMENTS[kind]), `${formatCount(source_count)} → ${formatCount(target_count)}`],
    missing?.length ? ["Missing landmarks", missing.join(", ")] : null,
    ["Time", `${formatNumber(seconds)} s`],
  ];
  return (
    <>
      <Section title="Summary">
        <Facts rows={rows.filter((row) => Array.isArray(row))} />
        {candidate && (
          <small>Several first guesses were each refined into a map. This one grew from the guess “{candidate}”.</small>
        )}
        <Notes notes={notes.filter((note) => note !== doubt)} />
        {children}
      </Section>
      <Section title="Download">
        <Downloads match={job.id} downloads={job.downloads} />
      </Section>
    </>
  );
}
