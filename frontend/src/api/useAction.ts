import { useEffect, useRef, useState } from "preact/hooks";
import { queries, useIsDown } from "./queries";
import { Failure, isOutage, type Watch } from "./transport";

const BACK = new Failure("back", "That did not get through, but the service answers again. Try once more.");

export interface Action {
  busy: boolean;
  /** The share of an upload that has been sent. */
  sent?: number;
  error?: Error;
  run(work: (watch: Watch) => Promise<unknown>): Promise<void>;
  abort(): void;
}

/** Something that the user starts, one at a time. What is shown is then loaded again. Leaving aborts an upload. */
export function useAction(): Action {
  const [state, setState] = useState<Pick<Action, "busy" | "sent" | "error">>({ busy: false });
  const running = useRef<AbortController | null>(null);
  const abort = () => running.current?.abort();
  const isDown = useIsDown();
  useEffect(() => abort, []);
  useEffect(() => {
    if (!isDown) setState((before) => (isOutage(before.error) ? { ...before, error: BACK } : before));
  }, [isDown]);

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
    queries.invalidateQueries();
  }
  return { ...state, run, abort };
}
