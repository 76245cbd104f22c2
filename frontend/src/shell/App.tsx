import { QueryClientProvider, useQuery } from "@tanstack/preact-query";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { LocationProvider, Route, Router, useLocation } from "preact-iso/router";
import { queries, serviceQuery } from "../api/queries";
import { access, Failure } from "../api/transport";
import { AtlasPage } from "../atlases/AtlasPage";
import { NewAtlasPage } from "../atlases/NewAtlasPage";
import { BatchPage } from "../batches/BatchPage";
import { NewBatchPage } from "../batches/NewBatchPage";
import { OpenPair, OpenSpecimen } from "../collections/OpenMatch";
import { JobPage } from "../jobs/JobPage";
import { NewPhotoSetPage } from "../photos/NewPhotoSetPage";
import { PhotoSetPage } from "../photos/PhotoSetPage";
import { RecentPage } from "../recent/RecentPage";
import { MatchPage } from "../start/MatchPage";
import { Placeholder } from "../ui/Placeholder";
import { Header } from "./Header";
import { Outage } from "./Health";
import { SignIn } from "./SignIn";

const PAGE_ADDRESS = /^\/(?!api\/)/;
const NO_PAGE = new Failure("not_found", "There is no page at this address.");

export function App() {
  return (
    <QueryClientProvider client={queries}>
      <LocationProvider scope={PAGE_ADDRESS}>
        <Header />
        <Main />
        <Outage />
      </LocationProvider>
    </QueryClientProvider>
  );
}

function Main() {
  const { path } = useLocation();
  const service = useQuery(serviceQuery);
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
    <main ref={main} tabIndex={-1}>
      {locked ? <SignIn /> : service.data ? <Page key={path} /> : <Placeholder error={service.failureReason} />}
    </main>
  );
}

function Page() {
  const [fault] = useErrorBoundary();
  if (fault) return <Placeholder error={fault} />;
  return (
    <Router>
      <Route path="/" component={MatchPage} />
      <Route path="/batch" component={NewBatchPage} />
      <Route path="/atlas" component={NewAtlasPage} />
      <Route path="/photos" component={NewPhotoSetPage} />
      <Route path="/recent" component={RecentPage} />
      <Route path="/jobs/:id" component={JobPage} />
      <Route path="/batches/:id" component={BatchPage} />
      <Route path="/atlases/:id" component={AtlasPage} />
      <Route path="/atlases/:id/rows/:row" component={OpenSpecimen} />
      <Route path="/photo-sets/:id" component={PhotoSetPage} />
      <Route path="/photo-sets/:id/pairs/:source/:target" component={OpenPair} />
      <Route default component={Placeholder} error={NO_PAGE} />
    </Router>
  );
}
