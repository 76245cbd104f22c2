import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { ArrowLeft, ArrowRight } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { atlases, batches } from "../api/client";
import type { Job } from "../api/types";
import { useAction } from "../api/useAction";
import { atlasRows } from "../atlases/specimens";
import { batchRows } from "../batches/targets";
import { Button } from "../ui/buttons";
import { Notice, Problem } from "../ui/Notice";
import { atlasAddress, batchAddress, photoSetAddress } from "../ui/navigation";
import { recall, remember } from "../ui/remembered";
import { orderKey, type Row, reviewOrder } from "./rows";

/** The collection that a job belongs to. */
export function homeOf({ batch, atlas, photo_set: photoSet }: Job) {
  if (batch) return { id: batch, noun: "batch", address: batchAddress(batch), routes: batches };
  if (atlas) return { id: atlas, noun: "atlas", address: atlasAddress(atlas), routes: atlases };
  if (photoSet) return { id: photoSet, noun: "photo set", address: photoSetAddress(photoSet) };
}

interface Siblings {
  rows: Row[];
  isInUse: boolean;
  landmarkNames?: string[];
}

export function useSiblings(job?: Job): Siblings | undefined {
  return useQuery({
    queryKey: ["siblings", job?.id, job?.finished],
    async queryFn(): Promise<Siblings> {
      if (job?.batch) {
        const batch = await batches.get(job.batch);
        const isInUse = [...batch.rows, ...batch.earlier].some(({ id }) => id === job.id);
        return { rows: batchRows(batch), isInUse, landmarkNames: batch.landmark_names };
      }
      const atlas = await atlases.get(job?.atlas as string);
      return { rows: atlasRows(atlas), isInUse: atlas.rows.some((row) => row.job === job?.id) };
    },
    enabled: Boolean(job?.batch ?? job?.atlas),
    placeholderData: keepPreviousData,
  }).data;
}

/** A job's place in its collection. */
export function RowBar({ job, siblings }: { job: Job; siblings?: Siblings }) {
  const choosing = useAction();
  const home = homeOf(job);
  const order = home && siblings ? reviewOrder(siblings.rows, recall(orderKey(home.id)) ?? []) : [];
  useEffect(() => {
    if (home && siblings) remember(orderKey(home.id), order);
  }, [siblings]);
  if (!home) return null;
  const next = siblings?.rows.find(({ row }) => row === order[order.indexOf(job.row as number) + 1]);
  const choose = async () => home.routes?.choose(home.id, job.row as number, job.id);
  return (
    <>
      <nav class="row spread" aria-label="Collection">
        <a class="row" href={home.address}>
          <ArrowLeft /> Back to the {home.noun}
        </a>
        {next && (
          <a class="row" href={next.address}>
            Next worst <ArrowRight />
          </a>
        )}
      </nav>
      {job.summary && siblings?.isInUse === false && (
        <Notice tone="info">
          <div class="row spread">
            The {home.noun} uses another result for this specimen.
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
