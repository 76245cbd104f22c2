import { RotateCw } from "lucide-preact";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { jobs } from "../api/client";
import { useService } from "../api/queries";
import type { Watch } from "../api/transport";
import type { Job, Kind } from "../api/types";
import { useAction } from "../api/useAction";
import { homeOf } from "../collections/RowBar";
import { ReplaceSpecimen } from "../collections/SpecimenTable";
import { OptionFields } from "../options/OptionFields";
import { InputDrop } from "../start/InputDrop";
import { type Input, packed } from "../start/inputs";
import { Button } from "../ui/buttons";
import { Notice, Problem } from "../ui/Notice";
import { jobAddress } from "../ui/navigation";
import { Disclosure } from "../ui/Section";
import { Form, Submit } from "../ui/Submit";
import { capitalised } from "../ui/text";
import { useRerun } from "./useRerun";

/** A job that has no result, and what can help. */
export function Ended({ job }: { job: Job }) {
  const { route } = useLocation();
  const { action, rerun } = useRerun(job);
  const { parent, error } = job;
  const home = homeOf(job);
  const replace = async (file: File, watch: Watch) => {
    await home?.routes?.replace(home.id, job.row as number, file, watch);
    route(home?.address as string);
  };
  const isFailedCorrection = parent && error?.code === "invalid_option";
  const needsOtherInput = !job.can_retry && !isFailedCorrection;
  return (
    <div class="card padded stack page slim">
      {error ? (
        <Notice tone="error" title="This job failed">
          {error.message}
        </Notice>
      ) : (
        <Notice tone="info" title="This job was cancelled">
          Its files are kept, so it can run again without an upload.
        </Notice>
      )}
      {needsOtherInput && (home ? home.routes && <ReplaceSpecimen replace={replace} /> : <Mend job={job} />)}
      <Problem error={action.error} />
      <div class="row">
        {job.can_retry && (
          <Button tone="primary" icon={RotateCw} busy={action.busy} onClick={() => rerun({})}>
            Run again
          </Button>
        )}
        {parent && <a href={jobAddress(parent, "correct")}>Back to the earlier result</a>}
        {!parent && !home && <a href="/">Start a new match</a>}
      </div>
    </div>
  );
}

/** The service keeps both files, so only the one at fault is sent again. */
function Mend({ job }: { job: Job }) {
  const { suffixes } = useService().limits;
  const { route } = useLocation();
  const [files, setFiles] = useState<Record<"source" | "target", Input>>({ source: [], target: [] });
  const [options, setOptions] = useState(job.options);
  const action = useAction();
  const hasFile = files.source.length + files.target.length > 0;

  async function submit(watch: Watch) {
    const [source, target] = await Promise.all([files.source, files.target].map((input) => input[0] && packed(input)));
    const { id } = await (hasFile
      ? jobs.replace(job.id, { source, target, options: JSON.stringify(options) }, watch)
      : jobs.rerun(job.id, options));
    route(jobAddress(id));
  }

  return (
    <Form onSubmit={() => action.run(submit)}>
      {(["source", "target"] as const).map((side) => (
        <InputDrop
          key={side}
          label={capitalised(side)}
          hint={`Keeps ${job[side]}, unless you choose another`}
          input={files[side]}
          onInputs={([first, second]) =>
            setFiles(second ? { source: first, target: second } : { ...files, [side]: first })
          }
        />
      ))}
      <Disclosure title="Options" open={job.error?.code === "invalid_option"}>
        <OptionFields kinds={Object.keys(suffixes) as Kind[]} values={options} onChange={setOptions} />
      </Disclosure>
      <Submit action={action} missing={!hasFile && options === job.options && "Change a file or an option."}>
        Match
      </Submit>
    </Form>
  );
}
