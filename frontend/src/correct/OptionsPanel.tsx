import { useState } from "preact/hooks";
import type { Match } from "../api/types";
import { useRerun } from "../jobs/useRerun";
import { OptionFields } from "../options/OptionFields";
import { Section } from "../ui/Section";
import { Form, Submit } from "../ui/Submit";

/** How point sets and images are corrected: by other options. */
export function OptionsPanel({ job }: { job: Match }) {
  const [options, setOptions] = useState(job.options);
  const { action, rerun } = useRerun(job);
  return (
    <Section title="Options">
      <Form onSubmit={() => rerun(options)}>
        <OptionFields kinds={[job.summary.kind]} values={options} onChange={setOptions} />
        <Submit action={action}>Solve again</Submit>
      </Form>
    </Section>
  );
}
