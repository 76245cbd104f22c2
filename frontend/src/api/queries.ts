/** What is loaded from the service, and when it is loaded again. */
import { QueryClient, queryOptions, useQuery } from "@tanstack/preact-query";
import { describeService, health, jobs } from "./client";
import { isOutage } from "./transport";

const RETRY_MILLISECONDS = 2000;
const HEALTH_MILLISECONDS = 4000;

/** Through an outage a query keeps its data and tries again, so its `error` is always a refusal. */
export const queries = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: "always", // a service on this machine answers without a network
      retry: (_, error) => isOutage(error),
      retryDelay: RETRY_MILLISECONDS,
      gcTime: 0, // a result's arrays can take hundreds of megabytes
    },
  },
});

export const serviceQuery = queryOptions({ queryKey: ["service"], queryFn: describeService, staleTime: "static" });

export function viewQuery(id: string) {
  return queryOptions({ queryKey: ["view", id], queryFn: () => jobs.view(id), staleTime: "static" });
}

/** A part of the page that brings in three.js, which the others do without. */
export function codeQuery<T>(name: string, load: () => Promise<{ default: T }>) {
  return queryOptions({ queryKey: ["code", name], queryFn: async () => (await load()).default, staleTime: "static" });
}

/** No page is shown before this has loaded. */
export function useService() {
  return useQuery(serviceQuery).data as Awaited<ReturnType<typeof describeService>>;
}

export const healthQuery = queryOptions({
  queryKey: ["health"],
  queryFn: () => health().catch(() => null), // null while the service does not answer
  refetchInterval: HEALTH_MILLISECONDS,
});

/** What the last check found. */
export function useHealth() {
  return useQuery({ ...healthQuery, refetchInterval: false, refetchOnMount: false }).data;
}

export function useIsDown(): boolean {
  return useHealth() === null;
}
