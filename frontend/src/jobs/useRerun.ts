import { jobs } from "../api/client";
import { useAction } from "../api/hooks";
import type { Job, Options } from "../api/types";
import { jobAddress, navigate } from "../shell/router";

/** Solve again with other options, and go to the new job. */
export function useRerun(job: Job) {
  const action = useAction();
  const rerun = (options: Options) =>
    action.run(async () => navigate(jobAddress((await jobs.rerun(job.id, options)).id)));
  return { action, rerun };
}
