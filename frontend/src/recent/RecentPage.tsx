import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { atlases, batches, jobs, type Listing, photoSets } from "../api/client";
import { Button } from "../ui/buttons";
import { Problem } from "../ui/Notice";
import { atlasAddress, photoSetAddress, useTitle } from "../ui/navigation";
import { Section } from "../ui/Section";
import { BatchTable } from "./BatchTable";
import { BuildTable } from "./BuildTable";
import { JobTable } from "./JobTable";

const PAGE_ROWS = 15;
const POLL_MILLISECONDS = 3000;

export function RecentPage() {
  const [search, setSearch] = useState("");
  useTitle("Recent");
  return (
    <div class="page">
      <div class="heading">
        <h1>Recent</h1>
        <div class="field">
          <input
            type="search"
            aria-label="Search by file name"
            placeholder="Search by file name"
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
        </div>
      </div>
      <Paged title="Matches" search={search} list={jobs.list} start={<a href="/">Match two files</a>}>
        {(rows) => <JobTable rows={rows} />}
      </Paged>
      <Paged title="Batches" search={search} list={batches.list} start={<a href="/batch">Start a batch</a>}>
        {(rows) => <BatchTable rows={rows} />}
      </Paged>
      <Paged title="Atlases" search={search} list={atlases.list} start={<a href="/atlas">Build an atlas</a>}>
        {(rows) => <BuildTable noun="atlas" member="specimen" routes={atlases} address={atlasAddress} rows={rows} />}
      </Paged>
      <Paged
        title="Photo sets"
        search={search}
        list={photoSets.list}
        start={<a href="/photos">Match a set of photos</a>}
      >
        {(rows) => (
          <BuildTable noun="photo set" member="photo" routes={photoSets} address={photoSetAddress} rows={rows} />
        )}
      </Paged>
    </div>
  );
}

interface Props<T> {
  title: string;
  search: string;
  list: (query: Listing) => Promise<T[]>;
  start: ComponentChildren;
  children: (rows: T[]) => ComponentChildren;
}

function Paged<T>({ title, search, list, start, children }: Props<T>) {
  const [offset, setOffset] = useState(0);
  useEffect(() => setOffset(0), [search]);
  const { data, error } = useQuery({
    queryKey: ["recent", title, search, offset],
    queryFn: () => list({ limit: PAGE_ROWS + 1, offset, search: search.trim() }),
    refetchInterval: POLL_MILLISECONDS,
    placeholderData: keepPreviousData,
  });
  const hasOlder = data !== undefined && data.length > PAGE_ROWS;
  return (
    <Section title={title}>
      <Problem error={error} />
      {data &&
        (data.length ? (
          children(data.slice(0, PAGE_ROWS))
        ) : (
          <p class="card empty">{search ? "No file has such a name." : <>None yet. {start}.</>}</p>
        ))}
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
