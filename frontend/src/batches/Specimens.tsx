/** The table of a batch, and the ways to change who is in it. */
import { FileUp } from "lucide-preact";
import { useState } from "preact/hooks";
import { batches } from "../api/client";
import type { Batch, Job } from "../api/types";
import { useAction } from "../api/useAction";
import { describeOptions, describeSide, OutcomeCells } from "../jobs/status";
import { IconButton } from "../ui/buttons";
import { DeleteButton } from "../ui/DeleteButton";
import { Dialog } from "../ui/Dialog";
import { FileDrop } from "../ui/FileDrop";
import { jobAddress } from "../ui/navigation";
import { Disclosure } from "../ui/Section";
import { Form, Submit } from "../ui/Submit";
import { Table } from "../ui/Table";
import { formatCount, formatShare } from "../ui/text";
import { worstFirst } from "./rows";
import { TargetDrop, TargetList, useExcess } from "./Targets";

const NAMED_LANDMARKS = 8;

export function Specimens({ batch }: { batch: Batch }) {
  const [replacing, setReplacing] = useState<Job>();
  return (
    <>
      <Table headings={["Target", "Status", "Quality", "Side", "Matched"]} minor={["Quality", "Side", "Matched"]}>
        {worstFirst(batch.rows).map((job) => (
          <Row key={job.row} job={job} onReplace={() => setReplacing(job)} />
        ))}
      </Table>
      {replacing && (
        <Dialog title={`Replace ${replacing.target}`} onClose={() => setReplacing(undefined)}>
          <ReplaceSpecimen job={replacing} onReplaced={() => setReplacing(undefined)} />
        </Dialog>
      )}
    </>
  );
}

function Row({ job, onReplace }: { job: Job; onReplace: () => void }) {
  const { summary } = job;
  const missing = summary?.missing_landmarks ?? [];
  const shares = summary && (summary.matched_shares ?? [summary.matched / summary.source_count]);
  return (
    <tr>
      <td>
        <a href={jobAddress(job.id)}>{job.target}</a>
        <small>{job.error?.message ?? describeOptions(job.options)}</small>
        {summary?.is_mirrored && <small class="narrow">{describeSide(true)}</small>}
        {missing.length > 0 && (
          <small class="warned">
            {formatCount(missing.length, "landmark")} missing: {missing.slice(0, NAMED_LANDMARKS).join(", ")}
            {missing.length > NAMED_LANDMARKS && ", …"}
          </small>
        )}
      </td>
      <OutcomeCells job={job} />
      <td class="minor">{typeof summary?.is_mirrored === "boolean" ? describeSide(summary.is_mirrored) : "–"}</td>
      <td class="muted numeric minor">{shares?.map(formatShare).join(" / ") ?? "–"}</td>
      <td class="actions">
        <IconButton label={`Replace ${job.target}`} icon={FileUp} onClick={onReplace} />
        <DeleteButton
          noun="specimen"
          name={job.target}
          remove={() => batches.removeRow(job.batch as string, job.row as number)}
        />
      </td>
    </tr>
  );
}

export function ReplaceSpecimen({ job, onReplaced }: { job: Job; onReplaced: () => void }) {
  const [files, setFiles] = useState<File[]>([]);
  const action = useAction();
  const submit = () =>
    action.run((watch) => batches.replace(job.batch as string, job.row as number, files[0], watch).then(onReplaced));
  return (
    <Form onSubmit={submit}>
      <FileDrop label="New file" hint="It takes this specimen’s row" files={files} onFiles={setFiles} />
      <Submit action={action} missing={!files.length && "Choose a file."}>
        Replace the specimen
      </Submit>
    </Form>
  );
}

export function AddSpecimens({ batch }: { batch: Batch }) {
  const [files, setFiles] = useState<File[]>([]);
  const action = useAction();
  const excess = useExcess(files);
  return (
    <Disclosure title="Add specimens">
      <Form onSubmit={() => action.run((watch) => batches.add(batch.id, files, watch).then(() => setFiles([])))}>
        <TargetDrop files={files} onFiles={setFiles} />
        <TargetList files={files} onFiles={setFiles} />
        <Submit action={action} missing={files.length ? excess : "Choose the targets."}>
          Add to the batch
        </Submit>
      </Form>
    </Disclosure>
  );
}
