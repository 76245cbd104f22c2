import { FileCheck2, FileUp } from "lucide-preact";
import { useState } from "preact/hooks";
import { useService } from "../api/queries";
import { droppedFiles, hasSuffix, objection } from "./files";
import { Notice } from "./Notice";
import { formatBytes, formatCount, formatList } from "./text";

interface Props {
  label: string;
  hint: string;
  files: (File | undefined)[];
  /** It may refuse them, by returning a sentence that says why. */
  onFiles: (files: File[]) => unknown;
  /** The most files that it takes at once. */
  most?: number;
  suffixes?: string[];
  /** A dropped folder gives the files with these suffixes. */
  folderSuffixes?: string[];
  /** The files make one input, which the first names. */
  isOneInput?: boolean;
  /** A dropped folder includes its subfolders. */
  isDeep?: boolean;
  large?: boolean;
}

export function FileDrop({
  label,
  hint,
  files,
  onFiles,
  most = 1,
  suffixes,
  folderSuffixes = suffixes,
  isOneInput,
  isDeep = isOneInput,
  large,
}: Props) {
  const { limits } = useService();
  const [hovering, setHovering] = useState(false);
  const [problem, setProblem] = useState<string>();
  const [left, setLeft] = useState<File[]>([]);
  const chosen = files.filter((file) => file !== undefined);

  function take(offered: File[], others: File[] = []) {
    setLeft(others);
    const found =
      offered.length === 0 || offered.length > most
        ? `That gave ${formatCount(offered.length, "usable file")}. Choose ${most > 1 ? `1 to ${most}` : "one"}.`
        : offered.map((file) => objection(file, limits.upload_bytes, suffixes)).find(Boolean);
    const refusal = found ?? onFiles(offered);
    setProblem(typeof refusal === "string" ? refusal : undefined);
  }

  async function drop(event: DragEvent) {
    event.preventDefault();
    setHovering(false);
    const wanted = (file: File) => !folderSuffixes || hasSuffix(file, folderSuffixes);
    if (!event.dataTransfer) return;
    const { taken, left } = await droppedFiles(event.dataTransfer, wanted, isDeep);
    take(taken, left);
  }

  return (
    <div class="drop-field">
      <label class={large ? "drop large" : "drop"} data-hovering={hovering} data-filled={chosen.length > 0}>
        <input
          type="file"
          aria-label={label}
          title=""
          accept={suffixes?.join()}
          multiple={most > 1}
          onChange={({ currentTarget: input }) => {
            if (input.files?.length) take([...input.files]);
            input.value = ""; // or choosing the same file again, after mending it, would go unnoticed
          }}
          onDragEnter={() => setHovering(true)}
          onDragLeave={() => setHovering(false)}
          onDrop={drop}
        />
        {chosen.length ? <FileCheck2 /> : <FileUp />}
        <span aria-live="polite">
          <b>{label}</b>
          {chosen.length ? <Chosen files={chosen} isOneInput={isOneInput} /> : <small>{hint}</small>}
        </span>
      </label>
      {left.length > 0 && (
        <small role="status">
          Left out, as{" "}
          {left.length > 1 ? `${formatCount(left.length, "file")} of other kinds` : "a file of another kind"}:{" "}
          {formatList(left.map(({ name }) => name))}
        </small>
      )}
      {problem && <Notice tone="error">{problem}</Notice>}
    </div>
  );
}

function Chosen({ files, isOneInput }: { files: File[]; isOneInput?: boolean }) {
  const several = isOneInput
    ? `${files[0].name} with ${formatCount(files.length - 1, "file")}`
    : formatCount(files.length, "file");
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  return (
    <small>
      <span class="chosen">{files.length > 1 ? several : files[0].name}</span>
      {` · ${formatBytes(bytes)}`}
    </small>
  );
}
