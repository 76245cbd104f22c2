import type { Job } from "../api/types";
import { describeOptions, outcomeOf, Quality, Status } from "../jobs/status";
import { jobAddress } from "../ui/navigation";
import { Section } from "../ui/Section";
import { capitalised } from "../ui/text";

/** The jobs that solved this one again. */
export function Versions({ followers = [] }: { followers?: Job[] }) {
  const later = followers.filter(({ task }) => task === "match");
  if (!later.length) return null;
  return (
    <Section title="Later results">
      <ul class="stack">
        {later.map((job) => (
          <li key={job.id} class="row spread">
            <a href={jobAddress(job.id)}>{capitalised(describeOptions(job.options) || "default options")}</a>
            {job.summary ? <Quality {...outcomeOf(job)} /> : <Status {...outcomeOf(job)} />}
          </li>
        ))}
      </ul>
    </Section>
  );
}
