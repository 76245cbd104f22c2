import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { batches, jobs } from "../api/client";
import { Button } from "../ui/buttons";
import { Problem } from "../ui/Notice";
import { useTitle } from "../ui/navigation";
import { Section } from "../ui/Section";
import { BatchTable } from "./BatchTable";
import { JobTable } from "./JobTable";

const PAGE_ROWS = 15;
const POLL_MILLISECONDS = 3000;

export function RecentPage() {
  useTitle("Recent");
  return (
    <div class="page">
      <h1>Recent</h1>
      <Paged title="Matches" list={jobs.list} start={<a href="/">Match two files</a>}>
        {(rows) => <JobTable jobs={rows} />}
      </Paged>
      <Paged title="Batches" list={batches.list} start={<a href="/batch">Start a batch</a>}>
        {(rows) => <BatchTable batches={rows} />}
      </Paged>
    </div>
  );
}

interface Props<T> {
  title: string;
  list: (query: { limit: number; offset: number }) => Promise<T[]>;
  start: ComponentChildren;
  children: (rows: T[]) => ComponentChildren;
}

function Paged<T>({ title, list, start, children }: Props<T>) {
  const [offset, setOffset] = useState(0);
  const { data, error } = useQuery({
    queryKey: ["recent", title, offset],
    queryFn: () => list({ limit: PAGE_ROWS + 1, offset }),
    refetchInterval: POLL_MILLISECONDS,
    placeholderData: keepPreviousData,
  });
  const hasOlder = data !== undefined && data.length > PAGE_ROWS;
  return (
    <Section title={title}>
      <Problem error={error} />
      {data && (data.length ? children(data.slice(0, PAGE_ROWS)) : <p class="card empty">None yet. {start}.</p>)}
      {(offset > 0 || hasOlder) && (
        <div class="row">
          <Button disabled={offset === 0} onClick={() => setOffset(offset - PAGE_ROWS)}>
            Newer
          </Button>
          <Button disabled={!hasOlder} onClick={() => setOffset(offset + PAGE_ROWS)}>
            Older
          </Button>
        </div>
      )}
    </Section>
  );
}
