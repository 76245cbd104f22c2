/** What the pages of atlases and photo sets share: following the build, and the heading above its result. */
import { useQuery } from "@tanstack/preact-query";
import { RotateCw } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLocation } from "preact-iso/router";
import type { BuildRoutes } from "../api/client";
import { type Atlas, isOpen, type PhotoSet } from "../api/types";
import { useAction } from "../api/useAction";
import { Waiting } from "../jobs/status";
import { Button } from "../ui/buttons";
import { DeleteButton } from "../ui/DeleteButton";
import { DownloadLink } from "../ui/DownloadLink";
import { Notice, Problem } from "../ui/Notice";
import { useTitle } from "../ui/navigation";
import { capitalised, formatMoment, formatShare } from "../ui/text";
import { pollInterval } from "./rows";

type Build = Atlas | PhotoSet;

export function useBuild<B extends Build>(routes: BuildRoutes<B>, id: string) {
  const { data, error, failureReason } = useQuery({
    queryKey: ["build", id],
    queryFn: () => routes.get(id),
    refetchInterval: ({ state: { data } }) => data !== undefined && isOpen(data) && pollInterval(data.rows),
  });
  return { build: error ? undefined : data, error: error ?? failureReason };
}

interface Props {
  noun: "atlas" | "photo set";
  build: Build;
  routes: BuildRoutes<Build>;
  summary: ComponentChildren;
  /** The text of the link to its first download. */
  download: string;
}

export function BuildHeading({ noun, build, routes, summary, download }: Props) {
  const { id, name, created, status, stage, progress, error, downloads } = build;
  const { route } = useLocation();
  const action = useAction();
  const title = `${capitalised(noun)} of ${name}`;
  useTitle(title);
  return (
    <>
      <div class="heading wrapping">
        <div>
          <h1>{title}</h1>
          <small aria-live="polite">
            {formatMoment(created)} · {summary}
          </small>
        </div>
        <div class="row">
          {build.can_retry && (
            <Button icon={RotateCw} onClick={() => action.run(() => routes.resume(id))}>
              Resume
            </Button>
          )}
          {status === "succeeded" && (
            <DownloadLink look="button primary" url={downloads[0].url}>
              {download}
            </DownloadLink>
          )}
          <DeleteButton noun={noun} remove={() => routes.remove(id).then(() => route("/recent", true))} />
        </div>
      </div>
      {isOpen(build) && (
        <div class="card row building">
          <h2 aria-live="polite">{capitalised(stage)}</h2>
          <progress aria-label="Progress" value={progress} />
          <span class="numeric muted">{formatShare(progress)}</span>
          <Button onClick={() => action.run(() => routes.cancel(id))}>Cancel</Button>
        </div>
      )}
      <Waiting jobs={[build]} />
      {error && (
        <Notice tone="error" title={`This ${noun} failed`}>
          {error.message}
        </Notice>
      )}
      {status === "cancelled" && (
        <Notice tone="info" title={`This ${noun} was cancelled`}>
          What was finished is kept, and it can be resumed from there.
        </Notice>
      )}
      <Problem error={action.error} />
    </>
  );
}
