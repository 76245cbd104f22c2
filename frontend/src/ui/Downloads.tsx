import { Download as DownloadIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { download } from "../api/transport";
import type { Download } from "../api/types";
import { useAction } from "../api/useAction";
import { Spinner } from "./buttons";
import { save } from "./files";
import { Problem } from "./Notice";

export function Downloads({ downloads }: { downloads: Download[] }) {
  return (
    <ul class="downloads">
      {downloads.map(({ url, label, suffix }) => (
        <li key={url}>
          <DownloadLink url={url}>
            <span class="suffix">{suffix.split(".").at(-1)}</span> <span>{label}</span>
          </DownloadLink>
        </li>
      ))}
    </ul>
  );
}

/** A link that shows when it is at work, and why it failed. */
export function DownloadLink({ url, look, children }: { url: string; look?: string; children: ComponentChildren }) {
  const action = useAction();

  function start(event: MouseEvent) {
    event.preventDefault();
    action.run(() => download(url).then((file) => save(file, file.name)));
  }
  return (
    <>
      <a class={look} href={url} download aria-busy={action.busy} onClick={start}>
        {children}
        {action.busy ? <Spinner /> : <DownloadIcon />}
      </a>
      <Problem error={action.error} />
    </>
  );
}
