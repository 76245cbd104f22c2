import { useQuery } from "@tanstack/preact-query";
import { ArrowLeftRight } from "lucide-preact";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { jobs } from "../api/client";
import { useService } from "../api/queries";
import type { Watch } from "../api/transport";
import { isOpen, type Kind, type Options } from "../api/types";
import { useAction } from "../api/useAction";
import { OptionFields, optionsFor } from "../options/OptionFields";
import { JobTable } from "../recent/JobTable";
import { TruthFields } from "../score/TruthFields";
import { appliesTo, missingTruth, NO_TRUTH, swapped, truthForm } from "../score/truth";
import { Button, IconButton } from "../ui/buttons";
import { hasSuffix } from "../ui/files";
import { jobAddress, useTitle } from "../ui/navigation";
import { Disclosure, Section } from "../ui/Section";
import { Form, Submit } from "../ui/Submit";
import { Examples } from "./Examples";
import { InputDrop } from "./InputDrop";
import { type Input, packed } from "./inputs";

const RECENT_ROWS = 5;
const POLL_MILLISECONDS = 1500;
const SIDES = [
  { label: "Source", hint: "Drop or choose the file whose points get a match" },
  { label: "Target", hint: "Drop or choose the file that they are found in" },
];

export function MatchPage() {
  const recent = useQuery({
    queryKey: ["recent"],
    queryFn: () => jobs.list({ limit: RECENT_ROWS }),
    refetchInterval: ({ state }) => Boolean(state.data?.some(isOpen)) && POLL_MILLISECONDS,
  });
  useTitle("Match");
  return (
    <div class="page">
      <div class="intro">
        <h1>Find what corresponds</h1>
        <p>Match two meshes, point sets or images, in any pose and unit. Then inspect the map and download it.</p>
      </div>
      <MatchForm />
      <Examples />
      {recent.data?.length ? (
        <Section title="Recent matches">
          <JobTable rows={recent.data} />
        </Section>
      ) : null}
    </div>
  );
}

function MatchForm() {
  const { limits, options: described } = useService();
  const [files, setFiles] = useState<Input[]>([[], []]);
  const [options, setOptions] = useState<Options>({});
  const [chosenTruth, setTruth] = useState(NO_TRUTH);
  const { route } = useLocation();
  const action = useAction();
  const [source, target] = files;
  const areImages = files.filter(({ length }) => length).map(([file]) => hasSuffix(file, limits.suffixes.images));
  const kinds = (Object.keys(limits.suffixes) as Kind[]).filter(
    (kind) => !areImages.length || areImages.includes(kind === "images"),
  );
  const truth = appliesTo(chosenTruth.kind, kinds) ? chosenTruth : NO_TRUTH;
  const hasTruth = truth.kind !== "auto" || truth.files.length > 0;

  async function submit(watch: Watch) {
    const shown = Object.fromEntries(optionsFor(described, kinds).map(({ name }) => [name, options[name]]));
    const form = {
      source: await packed(source),
      target: await packed(target),
      options: JSON.stringify(shown),
      ...(hasTruth && truthForm(truth)),
    };
    route(jobAddress((await jobs.submit(form, watch)).id, hasTruth ? "score" : undefined));
  }

  function swap() {
    setFiles([target, source]);
    setTruth(swapped(truth));
  }

  const [sourceDrop, targetDrop] = SIDES.map((side, slot) => (
    <InputDrop
      key={side.label}
      {...side}
      large
      input={files[slot]}
      onInputs={(given) => setFiles((before) => (given.length > 1 ? given : before.with(slot, given[0])))}
    />
  ));
  return (
    <Form card onSubmit={() => action.run(submit)}>
      <div class="pair">
        {sourceDrop}
        <IconButton label="Swap source and target" icon={ArrowLeftRight} onClick={swap} />
        {targetDrop}
      </div>
      <p class="formats">
        {Object.entries(limits.suffixes).map(([kind, list]) => (
          <small key={kind}>
            <b>{kind}</b> {list.join(" ")}
          </small>
        ))}
        <small>Choose an OBJ together with its MTL and images, or as a ZIP.</small>
      </p>
      <Disclosure title="Options">
        <OptionFields kinds={kinds} values={options} onChange={setOptions} />
      </Disclosure>
      <Disclosure title="Ground truth">
        <TruthFields kinds={kinds} truth={truth} onChange={setTruth} />
        {hasTruth && <Button onClick={() => setTruth(NO_TRUTH)}>Leave out the ground truth</Button>}
      </Disclosure>
      <Submit
        action={action}
        missing={source.length && target.length ? hasTruth && missingTruth(truth) : "Choose two files."}
      >
        Match
      </Submit>
    </Form>
  );
}
