import type { ComponentChildren } from "preact";
import type { Match } from "../api/types";
import { OptionsPanel } from "../correct/OptionsPanel";
import { Versions } from "../correct/Versions";
import { ScorePanel } from "../score/ScorePanel";
import { TransferPanel } from "../transfer/TransferPanel";
import { Tabs } from "../ui/Tabs";
import { ResultPanel } from "./ResultPanel";
import type { Workspace } from "./useWorkspace";

interface Props {
  job: Match;
  workspace: Workspace;
  /** Stands under the summary. */
  details?: ComponentChildren;
  /** How the result is corrected; by default, with other options. */
  correction?: ComponentChildren;
  wrap?: ComponentChildren;
}

/** The tabs beside the viewer. */
export function Panels({ job, workspace: { tab, openTab, followers, scoring }, details, correction, wrap }: Props) {
  return (
    <Tabs
      current={tab}
      onChange={openTab}
      panels={{
        result: (
          <ResultPanel job={job} scoring={scoring}>
            {details}
          </ResultPanel>
        ),
        score: <ScorePanel job={job} scoring={scoring} />,
        correct: (
          <>
            {correction ?? <OptionsPanel job={job} />}
            <Versions followers={followers.data} />
          </>
        ),
        ...(wrap ? { wrap } : {}),
        ...(job.summary.kind !== "images" && { transfer: <TransferPanel job={job} followers={followers} /> }),
      }}
    />
  );
}
