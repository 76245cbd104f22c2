import { ArrowLeft, ArrowRight } from "lucide-preact";
import { batches } from "../api/client";
import type { Batch, Job } from "../api/types";
import { useAction } from "../api/useAction";
import { Button } from "../ui/buttons";
import { Notice, Problem } from "../ui/Notice";
import { batchAddress, jobAddress } from "../ui/navigation";
import { worstFirst } from "./rows";

/** A job's place in its batch. */
export function RowBar({ job, batch }: { job: Job; batch: Batch }) {
  const choosing = useAction();
  const rows = worstFirst(batch.rows);
  const place = rows.findIndex(({ row }) => row === job.row);
  const next = rows[place + 1];
  const choose = () => batches.choose(batch.id, job.row as number, job.id);
  return (
    <>
      <nav class="row spread" aria-label="Batch">
        <a class="row" href={batchAddress(batch.id)}>
          <ArrowLeft /> Back to the batch
        </a>
        {next && (
          <a class="row" href={jobAddress(next.id)}>
            Next worst <ArrowRight />
          </a>
        )}
      </nav>
      {job.summary && rows[place]?.id !== job.id && (
        <Notice tone="info">
          <div class="row spread">
            The batch’s table and download use another result for this target.
            <Button busy={choosing.busy} onClick={() => choosing.run(choose)}>
              Use this one
            </Button>
          </div>
        </Notice>
      )}
      <Problem error={choosing.error} />
    </>
  );
}
