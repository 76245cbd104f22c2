/** The table that batches and atlases share. */
import { FileUp } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Watch } from "../api/transport";
import { useAction } from "../api/useAction";
import { describeSide, OutcomeCells } from "../jobs/status";
import { IconButton } from "../ui/buttons";
import { Dialog } from "../ui/Dialog";
import { FileDrop } from "../ui/FileDrop";
import { remember } from "../ui/remembered";
import { Form, Submit } from "../ui/Submit";
import { Table } from "../ui/Table";
import { formatShare } from "../ui/text";
import { orderKey, type Row, reviewOrder, worstFirst } from "./rows";

interface Props<R> {
  id: string;
  rows: R[];
  replace: (row: number, file: File, watch: Watch) => Promise<unknown>;
  actions: (row: R) => ComponentChildren;
}

export function SpecimenTable<R extends Row>({ id, rows, replace, actions }: Props<R>) {
  const [replacing, setReplacing] = useState<Row>();
  useEffect(() => remember(orderKey(id), reviewOrder(rows, [])), [rows]);
  return (
    <>
      <Table headings={["Specimen", "Status", "Quality", "Side", "Matched"]} minor={["Quality", "Side", "Matched"]}>
        {worstFirst(rows).map((row) => (
          <tr key={row.row}>
            <Cells {...row} />
            <td class="actions">
              <IconButton label={`Replace ${row.name}`} icon={FileUp} onClick={() => setReplacing(row)} />
              {actions(row)}
            </td>
          </tr>
        ))}
      </Table>
      {replacing && (
        <Dialog title={`Replace ${replacing.name}`} onClose={() => setReplacing(undefined)}>
          <ReplaceSpecimen
            replace={(file, watch) => replace(replacing.row, file, watch).then(() => setReplacing(undefined))}
          />
        </Dialog>
      )}
    </>
  );
}

function Cells(row: Row) {
  const { name, address, message, remark, warning, is_mirrored: isMirrored, matched_shares: shares } = row;
  return (
    <>
      <td>
        {address ? <a href={address}>{name}</a> : <b>{name}</b>}
        <small>{message}</small>
        <small>{remark}</small>
        {isMirrored && <small class="narrow">{describeSide(true)}</small>}
        <small class="warned">{warning}</small>
      </td>
      <OutcomeCells {...row} />
      <td class="minor">{isMirrored === null ? "–" : describeSide(isMirrored)}</td>
      <td class="muted numeric minor">{shares?.map(formatShare).join(" / ") ?? "–"}</td>
    </>
  );
}

export function ReplaceSpecimen({ replace }: { replace: (file: File, watch: Watch) => Promise<unknown> }) {
  const [files, setFiles] = useState<File[]>([]);
  const action = useAction();
  return (
    <Form onSubmit={() => action.run((watch) => replace(files[0], watch))}>
      <FileDrop label="New file" hint="It takes this specimen’s row" files={files} onFiles={setFiles} />
      <Submit action={action} missing={!files.length && "Choose a file."}>
        Replace the specimen
      </Submit>
    </Form>
  );
}
