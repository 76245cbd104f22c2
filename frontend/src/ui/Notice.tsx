import { CircleAlert, Info, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Failure } from "../api/transport";
import { Disclosure } from "./Section";

const MOST_OPEN_NOTES = 3;
const ICONS = { info: Info, warning: TriangleAlert, error: CircleAlert };

interface Props {
  tone: keyof typeof ICONS;
  title?: string;
  children: ComponentChildren;
}

export function Notice({ tone, title, children }: Props) {
  const Icon = ICONS[tone];
  return (
    <div class={`notice ${tone}`} role={tone === "error" ? "alert" : "status"}>
      <Icon />
      <div>
        {title && <strong>{title}</strong>}
        {children}
      </div>
    </div>
  );
}

export function Problem({ error }: { error?: Error | null }) {
  if (!error) return null;
  return (
    <Notice tone="error">
      {error instanceof Failure
        ? error.message
        : `The page ran into a fault (${error.message}). Reload it: your jobs are kept on the server.`}
    </Notice>
  );
}

export function Notes({ notes }: { notes: string[] }) {
  if (!notes.length) return null;
  const paragraphs = notes.map((note) => <p key={note}>{note}</p>);
  return (
    <Notice tone="info">
      {notes.length > MOST_OPEN_NOTES ? (
        <Disclosure title={`${notes.length} notes`}>{paragraphs}</Disclosure>
      ) : (
        paragraphs
      )}
    </Notice>
  );
}
