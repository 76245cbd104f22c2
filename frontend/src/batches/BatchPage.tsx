import { useQuery } from "@tanstack/preact-query";
import { RotateCw } from "lucide-preact";
import { useLocation } from "preact-iso/router";
import { batches } from "../api/client";
import { useAction } from "../api/useAction";
import { AddFiles } from "../collections/ManyFiles";
import { countRows, describeCounts, pollInterval } from "../collections/rows";
import { SpecimenTable } from "../collections/SpecimenTable";
import { Waiting } from "../jobs/status";
import { Button } from "../ui/buttons";
import { DeleteButton } from "../ui/DeleteButton";
import { DownloadLink } from "../ui/DownloadLink";
import { Problem } from "../ui/Notice";
import { useTitle } from "../ui/navigation";
import { Placeholder } from "../ui/Placeholder";
import { formatCount, formatMoment } from "../ui/text";
import { batchRows, useTargetIntake } from "./targets";

export function BatchPage({ id }: { id: string }) {
  const { route } = useLocation();
  const {
    data: batch,
    error,
    failureReason,
  } = useQuery({
    queryKey: ["batch", id],
    queryFn: () => batches.get(id),
    refetchInterval: ({ state: { data } }) =>
      data !== undefined && countRows(data.counts).open > 0 && pollInterval(data.rows),
  });
  const action = useAction();
  const intake = useTargetIntake();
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
        <DeleteButton noun="batch" remove={remove} />
      </div>
      <div class="card padded stack">
        <div class="row spread">
          <h2 aria-live="polite">{describeCounts(batch.counts)}</h2>
          <div class="row">
            {open > 0 && <Button onClick={() => action.run(() => batches.cancel(id))}>Cancel the rest</Button>}
            {batch.resumable > 0 && (
              <Button icon={RotateCw} onClick={() => action.run(() => batches.resume(id))}>
                Resume {formatCount(batch.resumable, "row")}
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
        <Problem error={action.error} />
        <small>
          The worst come first: open a row to inspect and correct it. The download holds each specimen’s landmarks, one
          TPS file, the template in each target’s shape and a table of quality. Side is against the template’s, and
          Matched is the share of the template, then of the target.
        </small>
        <AddFiles
          intake={intake}
          title="Add specimens"
          to="batch"
          add={(files, watch) => batches.add(id, files, watch)}
        />
      </div>
      <SpecimenTable
        id={id}
        rows={batchRows(batch)}
        replace={(row, file, watch) => batches.replace(id, row, file, watch)}
        actions={({ row, name }) => (
          <DeleteButton noun="specimen" name={name} remove={() => batches.removeRow(id, row)} />
        )}
      />
    </div>
  );
}
