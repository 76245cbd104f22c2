import { Download } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { download } from "../api/transport";
import { useAction } from "../api/useAction";
import { Spinner } from "./buttons";
import { save } from "./files";
import { Problem } from "./Notice";

interface Props {
  url: string;
  /** How to get the file, if not from `url`. */
  get?: (signal: AbortSignal) => Promise<File>;
  look?: string;
  /** The name of a link that shows only its icon. */
  label?: string;
  children?: ComponentChildren;
}

/** A link that shows when it is at work, and why it failed. */
export function DownloadLink({ url, get = () => download(url), look, label, children }: Props) {
  const action = useAction();

  function start(event: MouseEvent) {
    event.preventDefault();
    action.run(({ signal }) => get(signal).then((file) => save(file, file.name)));
  }
  return (
    <>
      <a class={look} href={url} download title={label} aria-label={label} aria-busy={action.busy} onClick={start}>
        {children}
        {action.busy ? <Spinner /> : <Download />}
      </a>
      <Problem error={action.error} />
    </>
  );
}
