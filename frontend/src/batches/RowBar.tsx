import { ArrowLeft, ArrowRight } from "lucide-preact";
import { batches } from "../api/client";
import { useAction } from "../api/hooks";
import type { Batch, Job } from "../api/types";
import { batchAddress, jobAddress, Link } from "../shell/router";
import { Button } from "../ui/buttons";
import { Notice, Problem } from "../ui/Notice";
import { worstFirst } from "./rows";

/** A job's place in its batch. */
export function RowBar({ job, batch, onChosen }: { job: Job; batch: Batch; onChosen: () => void }) {
  const choosing = useAction();
  const rows = worstFirst(batch.rows);
  const place = rows.findIndex(({ row }) => row === job.row);
  const next = rows[place + 1];
  const choose = () => batches.choose(batch.id, job.row as number, job.id).then(onChosen);
  return (
    <>
      <nav class="row spread" aria-label="Batch">
        <Link class="row" href={batchAddress(batch.id)}>
          <ArrowLeft /> Back to the batch
        </Link>
        {next && (
          <Link class="row" href={jobAddress(next.id)}>
            Next worst <ArrowRight />
          </Link>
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
