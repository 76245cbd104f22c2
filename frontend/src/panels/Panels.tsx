import type { ComponentChildren } from "preact";
import type { Match } from "../api/types";
import { Tabs } from "../ui/Tabs";
import { OptionsPanel } from "./OptionsPanel";
import { ResultPanel } from "./ResultPanel";
import { ScorePanel } from "./ScorePanel";
import { TransferPanel } from "./TransferPanel";
import { Versions } from "./Versions";
import type { Workspace } from "./workspace";

interface Props {
  job: Match;
  workspace: Workspace;
  /** Stands under the summary. */
  details?: ComponentChildren;
  /** How the result is corrected; by default, with other options. */
  correction?: ComponentChildren;
}

/** The tabs beside the viewer. */
export function Panels({ job, workspace: { tab, openTab, followers, scoring }, details, correction }: Props) {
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
        score: <ScorePanel job={job} scoring={scoring} onSubmitted={followers.reload} />,
        correct: (
          <>
            {correction ?? <OptionsPanel job={job} />}
            <Versions followers={followers.data} />
          </>
        ),
        ...(job.summary.kind !== "images" && { transfer: <TransferPanel job={job} followers={followers} /> }),
      }}
    />
  );
}
