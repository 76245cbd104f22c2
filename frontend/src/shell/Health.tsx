import { useQuery } from "@tanstack/preact-query";
import { healthQuery, useIsDown } from "../api/queries";
import type { Schemas } from "../api/types";
import { Notice } from "../ui/Notice";
import { formatCount } from "../ui/text";

function troubleWith(health: Schemas["Health"] | null): string | false {
  if (!health) return "Not answering";
  return (!health.disk && "Disk full") || (!health.broker && "No broker") || (!health.workers && "No worker yet");
}

export function Health() {
  const { data } = useQuery(healthQuery);
  const trouble = data === undefined ? undefined : troubleWith(data);
  const text =
    trouble || (data && formatCount(data.workers, "worker") + (data.queued ? `, ${data.queued} queued` : ""));
  return (
    <output class="health" aria-label="Service" aria-live="off" data-well={trouble === false}>
      <span>{text}</span>
    </output>
  );
}

export function Outage() {
  if (!useIsDown()) return null;
  return (
    <div class="outage">
      <Notice tone="warning" title="The service does not answer">
        Your jobs and results are kept. This page carries on by itself when the service is back.
      </Notice>
    </div>
  );
}
