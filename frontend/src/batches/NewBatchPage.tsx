import { useQuery } from "@tanstack/preact-query";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { batches } from "../api/client";
import { useService } from "../api/queries";
import { Failure, type Watch } from "../api/transport";
import type { Options } from "../api/types";
import { useAction } from "../api/useAction";
import { FileList, ManyDrop, useObstacle } from "../collections/ManyFiles";
import { OptionFields } from "../options/OptionFields";
import { Spinner } from "../ui/buttons";
import { FileDrop } from "../ui/FileDrop";
import { identity } from "../ui/files";
import { Notice, Problem } from "../ui/Notice";
import { batchAddress, useTitle } from "../ui/navigation";
import { Disclosure } from "../ui/Section";
import { Form, Submit } from "../ui/Submit";
import { formatCount } from "../ui/text";
import { useTargetIntake } from "./targets";

const FAULTS_OF_FILES = ["invalid_input", "invalid_option", "limit_exceeded"];

export function NewBatchPage() {
  const { limits } = useService();
  const [template, setTemplate] = useState<File[]>([]);
  const [landmarks, setLandmarks] = useState<File[]>([]);
  const [targets, setTargets] = useState<File[]>([]);
  const [options, setOptions] = useState<Options>({});
  const { route } = useLocation();
  const action = useAction();
  useTitle("Batch");

  const [empty] = Object.entries({ template, landmarks }).find(([, files]) => !files.length) ?? [];
  const intake = useTargetIntake();
  const obstacle = useObstacle(intake, targets, 1, [...template, ...landmarks]);
  const check = useQuery({
    queryKey: ["check", [...template, ...landmarks].map(identity)],
    queryFn: ({ signal }) => batches.check({ template: template[0], landmarks: landmarks[0] }, signal),
    enabled: template.length > 0 && landmarks.length > 0,
    staleTime: "static",
  });
  const isRefused = check.error instanceof Failure && FAULTS_OF_FILES.includes(check.error.code);

  async function submit(watch: Watch) {
    const { id } = await batches.submit({ template, landmarks, targets, options: JSON.stringify(options) }, watch);
    route(batchAddress(id));
  }

  return (
    <div class="page">
      <div class="intro">
        <h1>Landmark one specimen, get the rest</h1>
        <p>The template’s landmarks and mesh are carried to each target, in that target’s own frame and units.</p>
      </div>
      <Form card onSubmit={() => action.run(submit)}>
        <div class="field-grid">
          <FileDrop
            large
            label="Template"
            hint="The mesh that has the landmarks"
            suffixes={[...limits.suffixes.meshes, ...limits.suffixes.points]}
            files={template}
            onFiles={setTemplate}
          />
          <FileDrop
            large
            label="Landmarks"
            hint={limits.landmark_suffixes.join(" ")}
            files={landmarks}
            onFiles={setLandmarks}
          />
          <ManyDrop large intake={intake} files={targets} onFiles={setTargets} />
        </div>
        {check.isFetching && (
          <p class="row muted" role="status">
            <Spinner /> Checking the landmarks…
          </p>
        )}
        {check.data && (
          <Notice tone="info">
            Found {formatCount(check.data.landmark_names.length, "landmark")} on the template.
          </Notice>
        )}
        <Problem error={check.error} />
        <FileList intake={intake} files={targets} onFiles={setTargets} />
        <Disclosure title="Options">
          <OptionFields kinds={["meshes"]} values={options} onChange={setOptions} />
        </Disclosure>
        <Submit
          action={action}
          missing={
            isRefused ? "Choose another template, or other landmarks." : empty ? `Choose the ${empty}.` : obstacle
          }
        >
          Start the batch
        </Submit>
      </Form>
    </div>
  );
}
