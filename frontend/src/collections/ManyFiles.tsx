/** Choosing the files of a batch, an atlas or a photo set. */
import { X } from "lucide-preact";
import { useState } from "preact/hooks";
import { useService } from "../api/queries";
import type { Watch } from "../api/transport";
import { useAction } from "../api/useAction";
import { IconButton } from "../ui/buttons";
import { FileDrop } from "../ui/FileDrop";
import { hasSuffix, identity } from "../ui/files";
import { Disclosure } from "../ui/Section";
import { Form, Submit } from "../ui/Submit";
import { capitalised, formatBytes, formatCount, formatMoment } from "../ui/text";

/** What a kind of collection takes. */
export interface Intake {
  noun: string;
  hint: string;
  /** The files that make its rows, and how many it takes. */
  suffixes: string[];
  most: number;
  /** Files that go with those. */
  companions?: string[];
  /** A dropped folder includes its subfolders. */
  isDeep?: boolean;
}

interface Props {
  intake: Intake;
  files: File[];
  onFiles: (files: File[]) => void;
}

/** Each choice adds to the earlier ones. A file that is chosen twice counts once. */
export function ManyDrop({ intake, files, onFiles, large }: Props & { large?: boolean }) {
  const add = (given: File[]) => {
    const known = new Set(files.map(identity));
    onFiles([...files, ...given.filter((file) => !known.has(identity(file)))]);
  };
  return (
    <FileDrop
      large={large}
      label={capitalised(`${intake.noun}s`)}
      hint={intake.hint}
      most={intake.companions ? 3 * intake.most : intake.most}
      folderSuffixes={[...intake.suffixes, ...(intake.companions ?? [])]}
      isDeep={intake.isDeep}
      files={files}
      onFiles={add}
    />
  );
}

/** Size and date tell files of one name apart. */
export function FileList({ intake, files, onFiles }: Props) {
  if (!files.length) return null;
  return (
    <>
      <ul class="file-list" aria-label={`Chosen ${intake.noun}s`}>
        {files.map((file, place) => (
          <li key={place}>
            <span>{file.name}</span>
            <small>
              {formatBytes(file.size)} · {formatMoment(file.lastModified)}
            </small>
            <IconButton label={`Remove ${file.name}`} icon={X} onClick={() => onFiles(files.toSpliced(place, 1))} />
          </li>
        ))}
      </ul>
      <small>
        A further choice adds to these.
        {new Set(files.map(({ name }) => name)).size < files.length && " Files of one name are numbered in this order."}
      </small>
    </>
  );
}

/** Why these files cannot be sent yet. `others` go in the same upload. */
export function useObstacle(
  { noun, suffixes, most, companions }: Intake,
  files: File[],
  least = 1,
  others: File[] = [],
) {
  const mostBytes = useService().limits.batch_bytes;
  const count = companions ? files.filter((file) => hasSuffix(file, suffixes)).length : files.length;
  if (!files.length && least < 2) return `Choose the ${noun}s.`;
  if (least > 1 && count < least) return `Choose at least ${formatCount(least, noun)}.`;
  if (count > most) return `The limit is ${formatCount(most, noun)}. Split them.`;
  const bytes = [...files, ...others].reduce((sum, file) => sum + file.size, 0);
  return bytes > mostBytes && `The limit is ${formatBytes(mostBytes)} at once. Add the other ${noun}s afterwards.`;
}

interface AddProps {
  intake: Intake;
  title: string;
  to: string;
  add: (files: File[], watch: Watch) => Promise<unknown>;
}

export function AddFiles({ intake, title, to, add }: AddProps) {
  const [files, onFiles] = useState<File[]>([]);
  const action = useAction();
  const obstacle = useObstacle(intake, files);
  return (
    <Disclosure title={title}>
      <Form onSubmit={() => action.run((watch) => add(files, watch).then(() => onFiles([])))}>
        <ManyDrop {...{ intake, files, onFiles }} />
        <FileList {...{ intake, files, onFiles }} />
        <Submit action={action} missing={obstacle}>
          Add to the {to}
        </Submit>
      </Form>
    </Disclosure>
  );
}
