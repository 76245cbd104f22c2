import { useQuery } from "@tanstack/preact-query";
import { ArrowRight } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { jobs } from "../api/client";
import { codeQuery, viewQuery } from "../api/queries";
import { isOpen, type Job, type Match } from "../api/types";
import { useAction } from "../api/useAction";
import { homeOf, RowBar, useSiblings } from "../collections/RowBar";
import { Button } from "../ui/buttons";
import { DeleteButton } from "../ui/DeleteButton";
import { Problem } from "../ui/Notice";
import { jobAddress, useTitle } from "../ui/navigation";
import { Placeholder } from "../ui/Placeholder";
import { capitalised, formatMoment, formatShare } from "../ui/text";
import { Doubt } from "./Doubt";
import { Ended } from "./Ended";
import { describeOptions, Waiting } from "./status";
import { useJob } from "./useJob";

const RESULTS = {
  meshes: () => import("../meshes/MeshResult"),
  points: () => import("../points/PointResult"),
  images: () => import("../images/ImageResult"),
};

export function JobPage({ id }: { id: string }) {
  const { route } = useLocation();
  const { data: job, error, failureReason } = useJob(id);
  const siblings = useSiblings(job);
  useTitle(job ? `${job.source} → ${job.target}` : "Job");
  useEffect(() => {
    if (job?.parent && job.task !== "match") route(jobAddress(job.parent, job.task), true); // it is a tab there
  }, [job]);
  if (error || job?.task !== "match") return <Placeholder error={error ?? failureReason} />;
  const remove = () => jobs.remove(id).then(() => route(homeOf(job)?.address ?? "/recent", true));
  return (
    <div class="job">
      <RowBar job={job} siblings={siblings} />
      <div class="heading">
        <div>
          <h1>
            <bdi>{job.source}</bdi> <ArrowRight aria-hidden={false} aria-label="to" /> <bdi>{job.target}</bdi>
          </h1>
          <small>
            {[formatMoment(job.created), describeOptions(job.options)].filter(Boolean).join(" · ")}
            {job.parent && " · "}
            {job.parent && <a href={jobAddress(job.parent)}>Earlier result</a>}
          </small>
        </div>
        <DeleteButton noun="job" remove={remove} />
      </div>
      {isOpen(job) && <Progress job={job} />}
      {job.summary && <Doubt summary={job.summary} />}
      {job.summary && <Result job={job as Match} landmarkNames={siblings?.landmarkNames} />}
      {(job.status === "failed" || job.status === "cancelled") && <Ended job={job} />}
    </div>
  );
}

function Progress({ job }: { job: Job }) {
  const cancelling = useAction();
  return (
    <div class="card padded stack page slim">
      <div class="row spread">
        <h2 aria-live="polite">{capitalised(job.stage)}</h2>
        <span class="numeric muted">{formatShare(job.progress)}</span>
      </div>
      <progress aria-label="Progress" value={job.progress} />
      <Waiting jobs={[job]} />
      <small>You can leave this page. The job keeps its address, and is listed under Recent.</small>
      <Problem error={cancelling.error} />
      <div class="row">
        <Button busy={cancelling.busy} onClick={() => cancelling.run(() => jobs.cancel(job.id))}>
          Cancel
        </Button>
      </div>
    </div>
  );
}

function Result({ job, landmarkNames }: { job: Match; landmarkNames?: string[] }) {
  const { kind } = job.summary;
  const code = useQuery(codeQuery(kind, RESULTS[kind]));
  const { data: arrays, failureReason } = useQuery(viewQuery(job.id));
  const Shown = code.data;
  if (!Shown || !arrays) return <Placeholder error={failureReason ?? code.error}>Loading the result</Placeholder>;
  return <Shown job={job} arrays={arrays} landmarkNames={landmarkNames} />;
}
