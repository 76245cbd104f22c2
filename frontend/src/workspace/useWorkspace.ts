/** What the results of all kinds share: the open tab, the view that goes with it, and the jobs that follow a match. */

import { useQuery } from "@tanstack/preact-query";
import { useState } from "preact/hooks";
import type { Arrays } from "../api/arrays";
import { jobs } from "../api/client";
import { isOpen, type Match } from "../api/types";
import { useScoring } from "../score/useScoring";

const MOST_FOLLOWERS = 200;
const POLL_MILLISECONDS = 400;

export interface ResultProps {
  job: Match;
  arrays: Arrays;
  landmarkNames?: string[];
}

export type Workspace = Omit<ReturnType<typeof useWorkspace>, "view" | "openView">;

/** The score tab and the error view open together. `viewFor` gives the view for any other tab. */
export function useWorkspace<View extends string>(
  job: Match,
  first: View,
  viewFor = (_tab: string, current: View | "error") => current,
) {
  const follow = (tab: string, current: View | "error") => (tab === "score" ? "error" : viewFor(tab, current));
  const [tab, setTab] = useState(location.hash.slice(1));
  const [view, setView] = useState(follow(tab, first));
  const followers = useQuery({
    queryKey: ["followers", job.id],
    queryFn: () => jobs.list({ parent: job.id, limit: MOST_FOLLOWERS }),
    refetchInterval: ({ state }) => Boolean(state.data?.some(isOpen)) && POLL_MILLISECONDS,
  });
  const scoring = useScoring(job, followers, tab === "score");

  function openTab(name: string) {
    history.replaceState(null, "", `#${name}`);
    setTab(name);
    setView(follow(name, view));
  }

  const openView = (name: View | "error") => (name === "error" ? openTab("score") : setView(name));
  return { tab, openTab, view, openView, followers, scoring };
}
