import { useLocation } from "preact-iso/router";
import { jobs } from "../api/client";
import type { Job, Options } from "../api/types";
import { useAction } from "../api/useAction";
import { jobAddress } from "../ui/navigation";
import { handOnDraft } from "./draft";

/** Solve again with other options, and go to the new job. */
export function useRerun(job: Job, tab?: string) {
  const { route } = useLocation();
  const action = useAction();
  const rerun = (options: Options) =>
    action.run(async () => {
      const { id } = await jobs.rerun(job.id, options);
      handOnDraft(job.id, id);
      route(jobAddress(id, tab));
    });
  return { action, rerun };
}
