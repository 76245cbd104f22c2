import { useQuery } from "@tanstack/preact-query";
import { useLocation } from "preact-iso/router";
import { batches } from "../api/client";
import type { Batch, Job } from "../api/types";
import { useAction } from "../api/useAction";
import { describeOptions, OutcomeCells, Waiting } from "../jobs/status";
import { Button } from "../ui/buttons";
import { DeleteButton } from "../ui/DeleteButton";
import { DownloadLink } from "../ui/Downloads";
import { Problem } from "../ui/Notice";
import { jobAddress, useTitle } from "../ui/navigation";
import { Placeholder } from "../ui/Placeholder";
import { Table } from "../ui/Table";
import { formatCount, formatMoment, formatShare } from "../ui/text";
import { countRows, describeCounts, worstFirst } from "./rows";

const POLL_MILLISECONDS = 700;
const POLL_MILLISECONDS_PER_ROW = 5; // the reply grows with the batch

function refreshAfter({ counts, rows }: Batch): number | false {
  return countRows(counts).open > 0 && POLL_MILLISECONDS + POLL_MILLISECONDS_PER_ROW * rows.length;
}

export function BatchPage({ id }: { id: string }) {
  const { route } = useLocation();
  const {
    data: batch,
    error,
    failureReason,
  } = useQuery({
    queryKey: ["batch", id],
    queryFn: () => batches.get(id),
    refetchInterval: ({ state }) => state.data !== undefined && refreshAfter(state.data),
  });
  const cancelling = useAction();
  useTitle(batch ? `Batch of ${batch.template}` : "Batch");
  if (error || !batch) return <Placeholder error={error ?? failureReason} />;
  const { total, open } = countRows(batch.counts);
  const remove = () => batches.remove(id).then(() => route("/recent", true));
  return (
    <div class="page">
      <div class="heading">
        <div>
          <h1>Batch of {batch.template}</h1>
          <small>
            {formatMoment(batch.created)} · {formatCount(batch.landmark_names.length, "landmark")} from{" "}
            {batch.landmarks}
          </small>
        </div>
        <DeleteButton noun="batch" consequence="All its files, results and corrections are removed." remove={remove} />
      </div>
      <div class="card padded stack">
        <div class="row spread">
          <h2 aria-live="polite">{describeCounts(batch.counts)}</h2>
          <div class="row">
            {open > 0 && (
              <Button busy={cancelling.busy} onClick={() => cancelling.run(() => batches.cancel(id))}>
                Cancel the rest
              </Button>
            )}
            {batch.bundle && (
              <DownloadLink look={open ? "button" : "button primary"} url={batch.bundle}>
                {open ? "Download those so far" : "Download all"}
              </DownloadLink>
            )}
          </div>
        </div>
        {open > 0 && <progress aria-label="Progress" value={1 - open / total} />}
        <Waiting jobs={batch.rows} />
        <Problem error={cancelling.error} />
        <small>
          The worst come first: open a row to inspect and correct it. The download holds each specimen’s landmarks, one
          TPS file, the template in each target’s shape and a table of quality.
        </small>
      </div>
      <Table headings={["Target", "Status", "Quality", "Matched"]}>
        {worstFirst(batch.rows).map((job) => (
          <Row key={job.id} job={job} />
        ))}
      </Table>
    </div>
  );
}

function Row({ job }: { job: Job }) {
  return (
    <tr>
      <td>
        <a href={jobAddress(job.id)}>{job.target}</a>
        <small>{job.error?.message ?? describeOptions(job.options)}</small>
      </td>
      <OutcomeCells job={job} />
      <td class="muted numeric">{job.summary ? formatShare(job.summary.matched / job.summary.source_count) : "–"}</td>
    </tr>
  );
}
