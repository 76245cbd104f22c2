import { X } from "lucide-preact";
import { useService } from "../api/queries";
import { IconButton } from "../ui/buttons";
import { FileDrop } from "../ui/FileDrop";
import { identity } from "../ui/files";
import { formatBytes, formatCount, formatMoment } from "../ui/text";

interface Props {
  files: File[];
  onFiles: (files: File[]) => void;
}

/** Each choice adds to the earlier ones. A file that is chosen twice counts once. */
export function TargetDrop({ files, onFiles, large }: Props & { large?: boolean }) {
  const { limits } = useService();
  const add = (given: File[]) => {
    const known = new Set(files.map(identity));
    onFiles([...files, ...given.filter((file) => !known.has(identity(file)))]);
  };
  return (
    <FileDrop
      large={large}
      label="Targets"
      hint="Choose many meshes, or drop their folder"
      most={limits.batch_targets}
      folderSuffixes={limits.suffixes.meshes}
      files={files}
      onFiles={add}
    />
  );
}

/** Size and date tell files of one name apart. */
export function TargetList({ files, onFiles }: Props) {
  if (!files.length) return null;
  return (
    <>
      <ul class="file-list" aria-label="Chosen targets">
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

/** Why the service would refuse this upload. */
export function useExcess(targets: File[], others: File[] = []): string | false {
  const { batch_bytes: mostBytes, batch_targets: mostTargets } = useService().limits;
  const bytes = [...targets, ...others].reduce((sum, file) => sum + file.size, 0);
  if (targets.length > mostTargets) return `The limit is ${formatCount(mostTargets, "target")}. Split the batch.`;
  return bytes > mostBytes && `The limit is ${formatBytes(mostBytes)} at once. Add the other targets afterwards.`;
}
