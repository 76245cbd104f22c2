import { useState } from "preact/hooks";
import { exported } from "../api/exports";
import { type Download, type ExportOrder, isOpen, type Job } from "../api/types";
import { DownloadLink } from "../ui/DownloadLink";
import { Notes } from "../ui/Notice";
import { Working } from "./status";

type Offered = Omit<Download, "needs_worker"> & Partial<Download>;

interface Props {
  /** The match that a worker makes files from, and how. */
  match?: string;
  settings?: Partial<ExportOrder>;
}

export function Downloads({ downloads, ...props }: Props & { downloads: Offered[] }) {
  return (
    <ul class="downloads">
      {downloads.map((offer) => (
        <Offer key={offer.url} offer={offer} {...props} />
      ))}
    </ul>
  );
}

function Offer({ offer: { url, label, suffix, format, needs_worker }, match, settings }: Props & { offer: Offered }) {
  const [job, setJob] = useState<Job>();
  const make = (signal: AbortSignal) =>
    exported(match as string, { ...settings, format }, signal, setJob).then(
      ({ file }) => file,
      (error) => {
        setJob(undefined);
        throw error;
      },
    );
  return (
    <li>
      <DownloadLink url={url} get={match && needs_worker ? make : undefined}>
        <span class="suffix">{suffix.split(".").at(-1)}</span> <span>{label}</span>
      </DownloadLink>
      {job && (isOpen(job) ? <Working jobs={[job]} /> : <Notes notes={job.notes} />)}
    </li>
  );
}
