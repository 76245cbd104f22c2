import { useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { atlases } from "../api/client";
import { useService } from "../api/queries";
import type { Watch } from "../api/transport";
import { useAction } from "../api/useAction";
import { FileList, ManyDrop, useObstacle } from "../collections/ManyFiles";
import { Examples } from "../start/Examples";
import { Button } from "../ui/buttons";
import { FileDrop } from "../ui/FileDrop";
import { Field } from "../ui/fields";
import { atlasAddress, useTitle } from "../ui/navigation";
import { Disclosure } from "../ui/Section";
import { Form, Submit } from "../ui/Submit";
import { TABLE_SUFFIXES, useSpecimenIntake } from "./specimens";

const LEAST_SPECIMENS = 3;

export function NewAtlasPage() {
  const [leastVertices, mostVertices] = useService().limits.atlas_vertices;
  const intake = useSpecimenIntake();
  const [files, onFiles] = useState<File[]>([]);
  const [covariates, setCovariates] = useState<File[]>([]);
  const [template, setTemplate] = useState<File[]>([]);
  const [vertices, setVertices] = useState("");
  const obstacle = useObstacle(intake, files, LEAST_SPECIMENS, [...template, ...covariates]);
  const { route } = useLocation();
  const action = useAction();
  useTitle("Atlas");

  async function submit(watch: Watch) {
    const form = { files, covariates, template, vertices: vertices || undefined };
    route(atlasAddress((await atlases.submit(form, watch)).id));
  }

  return (
    <div class="page">
      <div class="intro">
        <h1>From a folder of specimens to an atlas</h1>
        <p>Get the mean shape, the modes of variation and tests between groups. It needs no template or landmarks.</p>
      </div>
      <Form card onSubmit={() => action.run(submit)}>
        <ManyDrop large {...{ intake, files, onFiles }} />
        <FileList {...{ intake, files, onFiles }} />
        <Disclosure title="Covariates, template and size">
          <div class="field-grid">
            <FileDrop
              label="Covariates"
              hint="A table with a row for each specimen. It can be added later"
              suffixes={TABLE_SUFFIXES}
              files={covariates}
              onFiles={setCovariates}
            />
            <FileDrop
              label="Template"
              hint="Your own mesh, in place of one made from the specimens"
              suffixes={intake.suffixes}
              files={template}
              onFiles={setTemplate}
            />
            <Field label="Vertices" hint="The size of the atlas’s mesh.">
              {(attributes) => (
                <input
                  {...attributes}
                  type="number"
                  min={leastVertices}
                  max={mostVertices}
                  placeholder="Automatic"
                  value={vertices}
                  onInput={(event) => setVertices(event.currentTarget.value)}
                />
              )}
            </Field>
          </div>
          <div class="row">
            {covariates.length > 0 && <Button onClick={() => setCovariates([])}>Leave out the covariates</Button>}
            {template.length > 0 && <Button onClick={() => setTemplate([])}>Leave out the template</Button>}
          </div>
        </Disclosure>
        <Submit action={action} missing={obstacle}>
          Build the atlas
        </Submit>
      </Form>
      <Examples only="Atlas" />
    </div>
  );
}
