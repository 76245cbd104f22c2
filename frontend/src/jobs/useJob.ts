import { useEffect, useState } from "preact/hooks";
import { jobs } from "../api/client";
import { type Loaded, useLoaded } from "../api/hooks";
import { isOpen, type Job } from "../api/types";

const RECONNECT_MILLISECONDS = 1000;

/** A job, followed by its event stream until it ends. If the stream breaks, a plain request finds out why. */
export function useJob(id: string): Loaded<Job> {
  const loaded = useLoaded(() => jobs.get(id), [id]);
  const [streamed, setStreamed] = useState<{ since: Job; job: Job }>();
  const { data: since } = loaded;
  useEffect(() => {
    if (!since || !isOpen(since)) return;
    const events = jobs.events(since.id);
    let timer = 0;
    events.onmessage = ({ data }) => {
      const job: Job = JSON.parse(data);
      if (!isOpen(job)) events.close();
      setStreamed({ since, job });
    };
    events.onerror = () => {
      events.close();
      timer = window.setTimeout(loaded.reload, RECONNECT_MILLISECONDS);
    };
    return () => {
      events.close();
      clearTimeout(timer);
    };
  }, [since]);
  return { ...loaded, data: streamed && streamed.since === since ? streamed.job : since };
}
