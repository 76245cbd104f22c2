import { ArrowLeft, ArrowRight } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { batches } from "../api/client";
import type { Batch, Job } from "../api/types";
import { useAction } from "../api/useAction";
import { Button } from "../ui/buttons";
import { Notice, Problem } from "../ui/Notice";
import { batchAddress, jobAddress } from "../ui/navigation";
import { recall, remember } from "../ui/remembered";
import { orderKey, reviewOrder } from "./rows";

/** A job's place in its batch. */
export function RowBar({ job, batch }: { job: Job; batch: Batch }) {
  const choosing = useAction();
  const order = reviewOrder(batch.rows, recall(orderKey(batch.id)) ?? []);
  useEffect(() => remember(orderKey(batch.id), order), [batch]);
  const inUse = (number?: number | null) => batch.rows.find(({ row }) => row === number);
  const next = inUse(order[order.indexOf(job.row as number) + 1]);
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
      {job.summary && ![inUse(job.row), ...batch.earlier].some((each) => each?.id === job.id) && (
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
