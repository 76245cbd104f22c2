import { FlipHorizontal2, Shuffle, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { jobs } from "../api/client";
import type { Watch } from "../api/transport";
import type { Match, Pin } from "../api/types";
import { useAction } from "../api/useAction";
import { useRerun } from "../jobs/useRerun";
import { Button, IconButton } from "../ui/buttons";
import { FileDrop } from "../ui/FileDrop";
import { Problem } from "../ui/Notice";
import { Disclosure, Section } from "../ui/Section";
import { Form, Submit } from "../ui/Submit";
import { formatCount } from "../ui/text";
import { otherSide, SIDE_NAMES } from "../viewer/scene";
import { type Pinning, withPins } from "./pins";

const LISTED_PINS = 200;

interface Props {
  job: Match;
  isMirrored: boolean;
  pinning: Pinning;
  onChange: (pinning: Pinning) => void;
}

export function CorrectPanel({ job, isMirrored, pinning: { pins, pending }, onChange }: Props) {
  const { action, rerun } = useRerun(job);
  const newestFirst = [...pins.entries()].slice(-LISTED_PINS).reverse();
  const isUnchanged = String(pins) === String(job.options.pins ?? []);
  return (
    <>
      <Alternatives job={job} isMirrored={isMirrored} />
      <Section title="Pins">
        <p role="status">
          {pending
            ? `Now click the same place on the ${SIDE_NAMES[otherSide(pending.side)].toLowerCase()}.`
            : "Click a place on one shape, then the same place on the other."}
        </p>
        <ol class="pins">
          {newestFirst.map(([place, [source, target]]) => (
            <li key={place}>
              <span class="suffix">{place + 1}</span>
              <span class="numeric">
                Vertex {source} → {target}
              </span>
              <IconButton
                label={`Remove pin ${place + 1}`}
                icon={X}
                onClick={() => onChange({ pins: pins.toSpliced(place, 1) })}
              />
            </li>
          ))}
        </ol>
        {(pins.length > 0 || pending) && (
          <div class="row spread">
            <small>
              {formatCount(pins.length, "pin")}
              {!isUnchanged && ", not yet solved"}
            </small>
            <Button onClick={() => onChange({ pins: [] })}>Clear</Button>
          </div>
        )}
        <Form onSubmit={() => rerun({ pins, candidate: "best" })}>
          <Submit action={action} missing={isUnchanged && "Add a pin first."}>
            Solve again
          </Submit>
        </Form>
        <PinFiles job={job} onPins={(loaded) => onChange({ pins: withPins(pins, loaded) })} />
      </Section>
    </>
  );
}

function Alternatives({ job, isMirrored }: Pick<Props, "job" | "isMirrored">) {
  const { action, rerun } = useRerun(job);
  const isRunnerUp = job.options.candidate === "runner-up";
  return (
    <Section title="Other maps">
      <div class="row">
        <Button icon={Shuffle} onClick={() => rerun({ candidate: isRunnerUp ? "best" : "runner-up" })}>
          {isRunnerUp ? "Best map" : "Runner-up"}
        </Button>
        <Button
          icon={FlipHorizontal2}
          onClick={() => rerun({ mirror: isMirrored ? "never" : "always", candidate: "best" })}
        >
          {isMirrored ? "Unmirrored map" : "Mirrored map"}
        </Button>
      </div>
      <small>
        Try the runner-up if the map is flipped, and the mirrored map for a left and a right specimen. This result stays
        available.
      </small>
      <Problem error={action.error} />
    </Section>
  );
}

function PinFiles({ job, onPins }: { job: Match; onPins: (pins: Pin[]) => void }) {
  const [[onSource, onTarget], setLandmarks] = useState<(File | undefined)[]>([]);
  const action = useAction();
  const read = (file: File, target_file?: File) =>
    action.run(async (watch: Watch) => onPins((await jobs.readPins(job.id, { file, target_file }, watch)).pins));

  function takeLandmarks(source?: File, target?: File) {
    setLandmarks([source, target]);
    if (source && target) read(source, target);
  }

  return (
    <Disclosure title="Load pins from files">
      <FileDrop
        label="Vertex pairs"
        hint="Source and target vertex, from 0"
        files={[]}
        onFiles={([file]) => read(file)}
      />
      <small>Or the same landmarks on each shape:</small>
      <FileDrop
        label="Landmarks on the source"
        hint="Drop or choose a file"
        files={[onSource]}
        onFiles={([file]) => takeLandmarks(file, onTarget)}
      />
      <FileDrop
        label="Landmarks on the target"
        hint="Drop or choose a file"
        files={[onTarget]}
        onFiles={([file]) => takeLandmarks(onSource, file)}
      />
      <Problem error={action.error} />
    </Disclosure>
  );
}
