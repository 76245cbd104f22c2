/** Changes to a job's options that the user has made and not yet solved, such as pins. */
import { useState } from "preact/hooks";
import type { Job, Options } from "../api/types";
import { recall, remember } from "../ui/remembered";

const keyOf = (id: string) => `draft/${id}`;

/** The job's options with the changes laid over them, and a way to add to the changes. */
export function useDraft(job: Job): [Options, (changes: Options) => void] {
  const [draft, setDraft] = useState(() => recall<Options>(keyOf(job.id)));

  function change(changes: Options) {
    setDraft({ ...draft, ...changes });
    remember(keyOf(job.id), { ...draft, ...changes });
  }
  return [{ ...job.options, ...draft }, change];
}

/** A job that solves the same files again keeps what was not solved. */
export function handOnDraft(from: string, to: string): void {
  remember(keyOf(to), recall(keyOf(from)));
}
