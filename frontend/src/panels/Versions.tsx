import type { Job } from "../api/types";
import { describeOptions, Quality, Status } from "../jobs/status";
import { jobAddress, Link } from "../shell/router";
import { capitalised } from "../text";
import { Section } from "../ui/Section";

/** The jobs that solved this one again. */
export function Versions({ followers = [] }: { followers?: Job[] }) {
  const later = followers.filter(({ task }) => task === "match");
  if (!later.length) return null;
  return (
    <Section title="Later results">
      <ul class="stack">
        {later.map((job) => (
          <li key={job.id} class="row spread">
            <Link href={jobAddress(job.id)}>{capitalised(describeOptions(job.options) || "default options")}</Link>
            {job.summary ? <Quality job={job} /> : <Status job={job} />}
          </li>
        ))}
      </ul>
    </Section>
  );
}
