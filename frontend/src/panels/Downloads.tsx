import { Download as DownloadIcon } from "lucide-preact";
import type { Download } from "../api/types";

export function Downloads({ downloads }: { downloads: Download[] }) {
  return (
    <ul class="downloads">
      {downloads.map(({ url, label, suffix }) => (
        <li key={url}>
          <a href={url} download>
            <span class="suffix">{suffix.split(".").at(-1)}</span> <span>{label}</span>
            <DownloadIcon />
          </a>
        </li>
      ))}
    </ul>
  );
}
