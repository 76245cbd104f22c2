import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import type { PhotoSet } from "../api/types";
import type { Layout } from "./layout";

/** While pairs come in, it is that of the earlier ones. */
export function useLayout({ id, pairs, status }: PhotoSet) {
  return useQuery({
    queryKey: ["layout", id, pairs.length, status],
    async queryFn() {
      const worker = new Worker(new URL("./layout.worker.ts", import.meta.url), { type: "module" });
      const { promise, resolve, reject } = Promise.withResolvers<MessageEvent<Layout>>();
      Object.assign(worker, { onmessage: resolve, onerror: reject }).postMessage(pairs);
      return (await promise.finally(() => worker.terminate())).data;
    },
    staleTime: "static",
    placeholderData: keepPreviousData,
  });
}
