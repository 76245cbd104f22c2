import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { batches, jobs } from "../api/client";
import { useLoaded } from "../api/hooks";
import { BatchTable } from "../batches/BatchTable";
import { JobTable } from "../jobs/JobTable";
import { Link, useTitle } from "../shell/router";
import { Button } from "../ui/buttons";
import { Problem } from "../ui/Notice";
import { Section } from "../ui/Section";

const PAGE_ROWS = 15;
const POLL_MILLISECONDS = 3000;

export function RecentPage() {
  useTitle("Recent");
  return (
    <div class="page">
      <h1>Recent</h1>
      <Paged title="Matches" list={jobs.list} start={<Link href="/">Match two files</Link>}>
        {(rows) => <JobTable jobs={rows} />}
      </Paged>
      <Paged title="Batches" list={batches.list} start={<Link href="/batch">Start a batch</Link>}>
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
  const { data, error } = useLoaded(
    () => list({ limit: PAGE_ROWS + 1, offset }),
    [offset],
    () => POLL_MILLISECONDS,
  );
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
