import type { UseQueryResult } from "@tanstack/preact-query";
import { useEffect, useRef, useState } from "preact/hooks";
import { jobs } from "../api/client";
import { isOpen, type Job, type Match, type Schemas } from "../api/types";
import { useAction } from "../api/useAction";
import { Downloads } from "../jobs/Downloads";
import { Working } from "../jobs/status";
import { FileDrop } from "../ui/FileDrop";
import { Select } from "../ui/fields";
import { Notice, Problem } from "../ui/Notice";
import { Section } from "../ui/Section";
import { Form, Submit } from "../ui/Submit";
import { formatCount } from "../ui/text";

type Choices = Required<Schemas["Body_submit_transfer"]>;

const DIRECTIONS: Record<Choices["onto"], string> = { target: "Source to target", source: "Target to source" };
const METHODS: Record<Choices["method"], string> = {
  auto: "Labels by nearest, numbers interpolated",
  nearest: "Nearest",
  interpolate: "Interpolated",
};

export function TransferPanel({ job, followers }: { job: Match; followers: UseQueryResult<Job[]> }) {
  const [files, setFiles] = useState<File[]>([]);
  const [onto, setOnto] = useState<Choices["onto"]>("target");
  const [method, setMethod] = useState<Choices["method"]>("auto");
  const action = useAction();
  const transfers = followers.data?.filter(({ task }) => task === "transfer") ?? [];
  const rows = onto === "target" ? job.summary.source_count : job.summary.target_count;
  const coloured = job.downloads.filter(({ format }) => format.startsWith("colors"));
  const [submitted, setSubmitted] = useState<string>();
  const submit = () =>
    action.run(async (watch) => setSubmitted((await jobs.transfer(job.id, { file: files, onto, method }, watch)).id));
  const outcome = useRef<HTMLDivElement>(null);
  const status = transfers.find(({ id }) => id === submitted)?.status;
  useEffect(() => {
    if (status) outcome.current?.scrollIntoView({ block: "nearest" });
  }, [status, submitted]);
  return (
    <>
      {job.summary.kind === "meshes" && (
        <Section title="Vertex colours">
          <Downloads match={job.id} downloads={coloured} />
          {!coloured.length && <small>Neither file has any. Save one with them, as PLY or OBJ.</small>}
        </Section>
      )}
      <Section title="Labels and fields">
        <Form onSubmit={submit}>
          <Select label="Direction" choices={DIRECTIONS} value={onto} onChange={setOnto} />
          <FileDrop
            label="Values"
            hint={`A table or .npy with ${formatCount(rows, "row")}`}
            files={files}
            onFiles={setFiles}
          />
          <Select
            label="Method"
            hint={method === "auto" ? "Text and whole numbers count as labels." : undefined}
            choices={METHODS}
            value={method}
            onChange={setMethod}
          />
          <Submit action={action} missing={!files.length && "Choose a file."}>
            Carry across
          </Submit>
        </Form>
        <div ref={outcome} class="stack">
          <Working jobs={transfers.filter(isOpen)} />
          {transfers[0]?.error && <Notice tone="error">{transfers[0].error.message}</Notice>}
          <Downloads downloads={transfers[0]?.downloads ?? []} />
        </div>
        <Problem error={followers.error} />
        <Downloads downloads={transfers.slice(1).flatMap(({ downloads }) => downloads)} />
      </Section>
    </>
  );
}
