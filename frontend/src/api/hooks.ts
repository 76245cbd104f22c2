import { createContext } from "preact";
import { type Inputs, useContext, useEffect, useRef, useState } from "preact/hooks";
import type { describeService } from "./client";
import { Failure, UNREACHABLE, type Watch } from "./transport";

const RETRY_MILLISECONDS = 2000;

export type Service = Awaited<ReturnType<typeof describeService>>;
export const ServiceContext = createContext<Service | null>(null);

export function useService(): Service {
  return useContext(ServiceContext) as Service;
}

export interface Loaded<T> {
  data?: T;
  error?: Error;
  reload(): void;
}

/**
 * Load whenever `inputs` change, and again after the milliseconds that `refreshAfter` gives, if any.
 * While the service is unreachable, the last data stays and loading is retried.
 */
export function useLoaded<T>(
  load: () => Promise<T>,
  inputs: Inputs,
  refreshAfter?: (data: T) => number | false,
): Loaded<T> {
  const [state, setState] = useState<Omit<Loaded<T>, "reload">>({});
  const [round, setRound] = useState(0);
  const reload = () => setRound((previous) => previous + 1);
  useEffect(() => {
    let isCurrent = true;
    let timer = 0;
    load().then(
      (data) => {
        if (!isCurrent) return;
        setState({ data });
        const delay = refreshAfter?.(data);
        if (delay) timer = window.setTimeout(reload, delay);
      },
      (error) => {
        if (!isCurrent) return;
        const mayPass = error instanceof Failure && error.code === UNREACHABLE;
        setState(({ data }) => ({ error, data: mayPass ? data : undefined }));
        if (mayPass) timer = window.setTimeout(reload, RETRY_MILLISECONDS);
      },
    );
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [...inputs, round]);
  return { ...state, reload };
}

export interface Action {
  busy: boolean;
  /** The share of an upload that has been sent. */
  sent?: number;
  error?: Error;
  run(work: (watch: Watch) => Promise<unknown>): Promise<void>;
  abort(): void;
}

/** Something that the user starts, one at a time. Leaving the page aborts its upload. */
export function useAction(): Action {
  const [state, setState] = useState<Pick<Action, "busy" | "sent" | "error">>({ busy: false });
  const running = useRef<AbortController | null>(null);
  const abort = () => running.current?.abort();
  useEffect(() => abort, []);

  async function run(work: (watch: Watch) => Promise<unknown>) {
    if (running.current) return;
    running.current = new AbortController();
    const { signal } = running.current;
    setState({ busy: true });
    try {
      await work({ signal, onSent: (sent) => setState({ busy: true, sent }) });
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: signal.aborted ? undefined : (error as Error) });
    }
    running.current = null;
  }
  return { ...state, run, abort };
}
