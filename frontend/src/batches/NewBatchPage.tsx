import { useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { batches } from "../api/client";
import { useService } from "../api/queries";
import type { Watch } from "../api/transport";
import type { Options } from "../api/types";
import { useAction } from "../api/useAction";
import { OptionFields } from "../options/OptionFields";
import { FileDrop } from "../ui/FileDrop";
import { batchAddress, useTitle } from "../ui/navigation";
import { Disclosure } from "../ui/Section";
import { Form, Submit } from "../ui/Submit";
import { formatBytes } from "../ui/text";

export function NewBatchPage() {
  const { limits } = useService();
  const [template, setTemplate] = useState<File[]>([]);
  const [landmarks, setLandmarks] = useState<File[]>([]);
  const [targets, setTargets] = useState<File[]>([]);
  const [options, setOptions] = useState<Options>({});
  const { route } = useLocation();
  const action = useAction();
  useTitle("Batch");

  const bytes = [...template, ...landmarks, ...targets].reduce((sum, file) => sum + file.size, 0);
  const [empty] = Object.entries({ template, landmarks, targets }).find(([, files]) => !files.length) ?? [];
  const tooLarge = bytes > limits.batch_bytes && `The limit is ${formatBytes(limits.batch_bytes)}. Split the batch.`;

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
          <FileDrop
            large
            label="Targets"
            hint="Choose many meshes, or drop their folder"
            most={limits.batch_targets}
            folderSuffixes={limits.suffixes.meshes}
            files={targets}
            onFiles={setTargets}
          />
        </div>
        <Disclosure title="Options">
          <OptionFields kinds={["meshes"]} values={options} onChange={setOptions} />
        </Disclosure>
        <Submit action={action} missing={empty ? `Choose the ${empty}.` : tooLarge}>
          Start the batch
        </Submit>
      </Form>
    </div>
  );
}
