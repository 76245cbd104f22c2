import { type UseQueryResult, useQuery } from "@tanstack/preact-query";
import { useMemo, useState } from "preact/hooks";
import { jobs } from "../api/client";
import { viewQuery } from "../api/queries";
import { isOpen, type Job, type Match, type Measure } from "../api/types";
import type { Field } from "../viewer/colours";

export interface Scored {
  job: Job;
  measure: Measure;
}

export type Scoring = ReturnType<typeof useScoring>;

/**
 * The newest score against ground truth, then the measures that need none, which are asked for once they are `wanted`.
 * `field` holds the values of the chosen one.
 */
export function useScoring(match: Match, followers: UseQueryResult<Job[]>, wanted: boolean) {
  const scores = followers.data?.filter(({ task }) => task === "score");
  const truthJob = scores?.find(({ score }) => score?.truth);
  const ofItself = scores?.find(({ score }) => score && !score.truth);
  const all: Scored[] = [truthJob, ofItself].flatMap(
    (job) => job?.score?.measures.map((measure) => ({ job, measure })) ?? [],
  );

  const isLacking = scores && !ofItself && !scores.some(isOpen) && match.summary.kind !== "images";
  const measuring = useQuery({
    queryKey: ["measures", match.id],
    async queryFn() {
      const { id } = await jobs.score(match.id, {});
      followers.refetch();
      return id;
    },
    enabled: wanted && Boolean(isLacking),
    staleTime: "static",
  });
  const submitted = measuring.data;

  const [choice, setChoice] = useState<{ name: string; truth?: string }>();
  const chosen = all.find(({ measure }) => measure.name === choice?.name && choice.truth === truthJob?.id) ?? all[0];
  const id = chosen?.job.id;
  const values = useQuery({ ...viewQuery(id), enabled: Boolean(id) });
  const field = useMemo((): Field | undefined => {
    if (!values.data) return undefined;
    const { name, unit, scale_max: maximum } = chosen.measure;
    return { name, unit, maximum, values: values.data.get(name, "F32") };
  }, [values.data, chosen?.measure.name]);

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
