import { useQuery } from "@tanstack/preact-query";
import { useEffect, useState } from "preact/hooks";
import { jobs } from "../api/client";
import { queries } from "../api/queries";
import { isOpen } from "../api/types";

const RECONNECT_MILLISECONDS = 1000;

/** A job, followed by its event stream until it ends. If the stream breaks, a plain request finds out why. */
export function useJob(id: string) {
  const queryKey = ["job", id];
  const query = useQuery({ queryKey, queryFn: () => jobs.get(id) });
  const [breaks, setBreaks] = useState(0);
  const isFollowed = query.isSuccess && isOpen(query.data);
  useEffect(() => {
    if (!isFollowed) return;
    const events = jobs.events(id);
    let timer = 0;
    events.onmessage = ({ data }) => queries.setQueryData(queryKey, JSON.parse(data));
    events.onerror = () => {
      events.close();
      timer = window.setTimeout(() => query.refetch().then(() => setBreaks(breaks + 1)), RECONNECT_MILLISECONDS);
    };
    return () => {
      events.close();
      clearTimeout(timer);
    };
  }, [id, isFollowed, breaks]);
  return query;
}
