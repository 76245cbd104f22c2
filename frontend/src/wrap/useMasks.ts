import { useQuery } from "@tanstack/preact-query";
import { jobs } from "../api/client";
import type { Job, Options } from "../api/types";
import { both, SIDE_KEYS, type Side } from "../viewer/scene";
import type { Regions } from "./masks";

const NO_MASK: string[] = [];
const NO_REGIONS: Regions = {};

export type Masks = ReturnType<typeof useMasks>;

/** What the draft leaves out of each shape, and the named regions that it could. */
export function useMasks(job: Job, draft: Options, change: (changes: Options) => void, isWanted: boolean) {
  const { data, error } = useQuery({
    queryKey: ["regions", job.id],
    queryFn: () => jobs.regions(job.id),
    enabled: isWanted,
    staleTime: "static",
  });
  return {
    chosen: both((side) => (draft[`${SIDE_KEYS[side]}_mask`] as string[] | undefined) ?? NO_MASK),
    regions: both((side): Regions => data?.[SIDE_KEYS[side]] ?? NO_REGIONS),
    choose: (side: Side, mask: string[]) => change({ [`${SIDE_KEYS[side]}_mask`]: mask }),
    error,
  };
}
