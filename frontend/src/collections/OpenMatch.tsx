import { useQuery } from "@tanstack/preact-query";
import { useEffect } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { atlases, photoSets } from "../api/client";
import type { Job } from "../api/types";
import { jobAddress } from "../ui/navigation";
import { Placeholder } from "../ui/Placeholder";

/** A match within a collection is made when it is first opened. These pages give it an address before then. */
function OpenMatch({ open }: { open: () => Promise<Job> }) {
  const { path, route } = useLocation();
  const { data, failureReason } = useQuery({ queryKey: ["open", path], queryFn: open });
  useEffect(() => data && route(jobAddress(data.id), true), [data]);
  return <Placeholder error={failureReason} />;
}

export function OpenSpecimen({ id, row }: Record<"id" | "row", string>) {
  return <OpenMatch open={() => atlases.open(id, Number(row))} />;
}

export function OpenPair({ id, source, target }: Record<"id" | "source" | "target", string>) {
  return <OpenMatch open={() => photoSets.open(id, Number(source), Number(target))} />;
}
