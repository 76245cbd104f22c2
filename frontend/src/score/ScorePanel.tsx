import { useState } from "preact/hooks";
import { jobs } from "../api/client";
import type { Match } from "../api/types";
import { useAction } from "../api/useAction";
import { Downloads } from "../jobs/Downloads";
import { Working } from "../jobs/status";
import { Facts } from "../ui/Facts";
import { Select } from "../ui/fields";
import { Notes, Notice, Problem } from "../ui/Notice";
import { Disclosure, Section } from "../ui/Section";
import { Form, Submit } from "../ui/Submit";
import { capitalised, formatCount, formatNumber, formatShare } from "../ui/text";
import { Curve } from "./Curve";
import { TruthFields } from "./TruthFields";
import { missingTruth, NO_TRUTH, truthForm } from "./truth";
import type { Scored, Scoring } from "./useScoring";

interface Props {
  job: Match;
  scoring: Scoring;
}

export function ScorePanel({ job, scoring }: Props) {
  const [truth, setTruth] = useState(NO_TRUTH);
  const action = useAction();
  const { all, chosen, open, failure, truthJob } = scoring;
  const submit = () => action.run((watch) => jobs.score(job.id, truthForm(truth), watch));
  return (
    <>
      <section class="section stack" aria-label="Ground truth">
        <Disclosure
          key={truthJob?.id}
          title={truthJob ? "Replace the ground truth" : "Add ground truth"}
          open={!truthJob && job.summary.kind === "images"}
        >
          <Form onSubmit={submit}>
            <TruthFields kinds={[job.summary.kind]} truth={truth} onChange={setTruth} />
            <Submit action={action} missing={missingTruth(truth)}>
              Score
            </Submit>
          </Form>
        </Disclosure>
        <Working jobs={open} />
        {failure && <Notice tone="error">{failure}</Notice>}
        <Problem error={scoring.error} />
      </section>
      {chosen && (
        <Section title="Errors">
          <Select
            label="Measure"
            hint={chosen.measure.description}
            choices={Object.fromEntries(all.map(({ measure: { name } }) => [name, capitalised(name)]))}
            value={chosen.measure.name}
            onChange={scoring.choose}
          />
          <Errors {...chosen} />
        </Section>
      )}
    </>
  );
}

function Errors({ job, measure }: Scored) {
  const { name, unit, count, mean, median, p99, notes, overlap_iou: overlap } = measure;
  const truth = job.score?.truth;
  const downloads = job.downloads.filter(({ label }) => label.startsWith(`${name}:`));
  return (
    <>
      <Facts
        large
        rows={[
          ["Mean", formatNumber(mean)],
          ["Median", formatNumber(median)],
          ["99th percentile", formatNumber(p99)],
        ]}
      />
      <small>
        In {unit}, from {formatCount(count, "measurement")}
        {truth ? ` against ${truth}.` : ". This is not accuracy: for that, add ground truth."}
      </small>
      {typeof overlap === "number" && (
        <>
          <Facts rows={[["Overlap IoU", formatShare(overlap)]]} />
          <small>How far what was matched agrees with what has a partner in the ground truth.</small>
        </>
      )}
      {count > 0 && <Curve measure={measure} />}
      <Notes notes={notes} />
      <Downloads downloads={downloads.map((file) => ({ ...file, label: capitalised(file.label) }))} />
    </>
  );
}
