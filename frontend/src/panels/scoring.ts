import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { jobs } from "../api/client";
import { type Loaded, useAction, useLoaded } from "../api/hooks";
import { isOpen, type Job, type Match, type Measure } from "../api/types";
import type { Field } from "../stage/colours";

export interface Scored {
  job: Job;
  measure: Measure;
}

export type Scoring = ReturnType<typeof useScoring>;

/**
 * The newest score against ground truth, then the measures that need none, which are asked for once they are `wanted`.
 * `field` holds the values of the chosen one.
 */
export function useScoring(match: Match, followers: Loaded<Job[]>, wanted: boolean) {
  const scores = followers.data?.filter(({ task }) => task === "score");
  const truthJob = scores?.find(({ score }) => score?.truth);
  const ofItself = scores?.find(({ score }) => score && !score.truth);
  const all: Scored[] = [truthJob, ofItself].flatMap(
    (job) => job?.score?.measures.map((measure) => ({ job, measure })) ?? [],
  );

  const measuring = useAction();
  const [submitted, setSubmitted] = useState<string>();
  const asked = useRef(false);
  const isLacking = scores && !ofItself && !scores.some(isOpen) && match.summary.kind !== "images";
  useEffect(() => {
    if (!wanted || !isLacking || asked.current) return;
    asked.current = true;
    measuring.run(async (watch) => {
      setSubmitted((await jobs.score(match.id, {}, watch)).id);
      followers.reload();
    });
  }, [wanted, isLacking]);

  const [choice, setChoice] = useState<{ name: string; truth?: string }>();
  const chosen = all.find(({ measure }) => measure.name === choice?.name && choice.truth === truthJob?.id) ?? all[0];
  const id = chosen?.job.id;
  const values = useLoaded(async () => (id ? { id, arrays: await jobs.view(id) } : undefined), [id]);
  const field = useMemo((): Field | undefined => {
    if (!values.data || values.data.id !== id) return undefined;
    const { name, unit, scale_max: maximum } = chosen.measure;
    return { name, unit, maximum, values: values.data.arrays.get(name, "F32") };
  }, [values.data, id, chosen?.measure.name]);

  // The measures that the page asked for by itself must not hide the failure of the user's ground truth.
  const newest = scores?.find((job) => job.id !== submitted && job !== ofItself);
  const failed = [newest, scores?.find((job) => job.id === submitted)].find((job) => job?.error);
  return {
    all,
    truthJob,
    chosen: chosen as Scored | undefined,
    /** New ground truth overrides a choice. */
    choose: (name: string) => setChoice({ name, truth: truthJob?.id }),
    field,
    open: scores?.filter(isOpen) ?? [],
    failure: failed?.error?.message,
    error: followers.error ?? measuring.error ?? values.error,
  };
}
