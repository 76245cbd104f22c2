import { useQuery } from "@tanstack/preact-query";
import { useState } from "preact/hooks";
import { exported } from "../api/exports";
import type { ExportOrder, Job } from "../api/types";
import { Working } from "../jobs/status";
import { Spinner } from "../ui/buttons";
import { Problem } from "../ui/Notice";

const PREVIEW_TEXTURE_PIXELS = 1024;

/** An export, read for the viewer once it is wanted. `status` tells how far it is, or why it failed. */
export function useExport<T>(match: Job, order: ExportOrder, read: (file: File) => Promise<T>, isWanted: boolean) {
  const [job, setJob] = useState<Job>();
  const { data, error, isFetching } = useQuery({
    queryKey: ["export", match.id, order],
    async queryFn({ signal }) {
      const { file, notes } = await exported(match.id, order, signal, setJob);
      return { content: await read(file), notes };
    },
    enabled: isWanted,
    staleTime: "static",
  });
  const progress =
    job && !job.finished ? (
      <Working jobs={[job]} />
    ) : (
      <p class="row muted" role="status">
        <Spinner /> Loading…
      </p>
    );
  return {
    data: data?.content,
    notes: data?.notes ?? [],
    status: isWanted && (isFetching ? progress : <Problem error={error} />),
  };
}

export function offers({ downloads }: Job, format: string): boolean {
  return downloads.some((offer) => offer.format === format);
}

/** A GLB of the match, if it has that one. */
export function useModel(match: Job, format: string, isWanted: boolean) {
  const read = async (file: File) => (await import("../viewer/model")).loadModel(file);
  return useExport(match, { format, texture_size: PREVIEW_TEXTURE_PIXELS }, read, isWanted && offers(match, format));
}
