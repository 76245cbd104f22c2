import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { describeService } from "../api/client";
import { ServiceContext, useLoaded } from "../api/hooks";
import { access, Failure } from "../api/transport";
import { BatchPage } from "../batches/BatchPage";
import { NewBatchPage } from "../batches/NewBatchPage";
import { JobPage } from "../jobs/JobPage";
import { MatchPage } from "../start/MatchPage";
import { RecentPage } from "../start/RecentPage";
import { Header } from "./Header";
import { Placeholder } from "./Placeholder";
import { usePath } from "./router";
import { SignIn } from "./SignIn";

export function App() {
  const path = usePath();
  const service = useLoaded(describeService, []);
  const [locked, setLocked] = useState(false);
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);

  useLayoutEffect(() => access.addEventListener("unauthorized", () => setLocked(true)), []);
  useEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true }); // the link that had the focus is gone
  }, [path]);

  return (
    <>
      <Header path={path} />
      <main ref={main} tabIndex={-1}>
        {locked ? (
          <SignIn onSignedIn={() => location.reload()} />
        ) : service.data ? (
          <ServiceContext.Provider value={service.data}>
            <Page key={path} path={path} />
          </ServiceContext.Provider>
        ) : (
          <Placeholder error={service.error} />
        )}
      </main>
    </>
  );
}

function Page({ path }: { path: string }) {
  const [fault] = useErrorBoundary();
  const [, place, id] = path.split("/");
  if (fault) return <Placeholder error={fault} />;
  if (place === "") return <MatchPage />;
  if (place === "batch") return <NewBatchPage />;
  if (place === "recent") return <RecentPage />;
  if (place === "jobs" && id) return <JobPage id={id} />;
  if (place === "batches" && id) return <BatchPage id={id} />;
  return <Placeholder error={new Failure("not_found", "There is no page at this address.")} />;
}
