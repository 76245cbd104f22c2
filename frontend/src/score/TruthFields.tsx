import { useService } from "../api/queries";
import type { Kind, TruthKind } from "../api/types";
import { FileDrop } from "../ui/FileDrop";
import { Select } from "../ui/fields";

const SHAPES: Kind[] = ["meshes", "points"];
const PAIR = ["Ground truth of the source", "Ground truth of the target"];
const ONE = ["Ground truth file"];
const FORMATS: Record<TruthKind, { name: string; kinds: Kind[]; files: string[]; hasIndices?: boolean }> = {
  auto: { name: "One file, of any kind", kinds: [...SHAPES, "images"], files: ONE, hasIndices: true },
  vts: { name: "Two .vts files", kinds: SHAPES, files: PAIR, hasIndices: true },
  "index-map": { name: "Index map", kinds: SHAPES, files: ONE, hasIndices: true },
  pairs: { name: "Pairs of indices", kinds: SHAPES, files: ONE, hasIndices: true },
  landmarks: { name: "Two landmark files", kinds: SHAPES, files: PAIR },
  "same-order": { name: "Same vertex order", kinds: SHAPES, files: [] },
  "same-labels": { name: "Same labels", kinds: ["points"], files: [] },
  homography: { name: "Homography", kinds: ["images"], files: ONE },
  fundamental: { name: "Fundamental matrix", kinds: ["images"], files: ONE },
};
const BASES = { "": "Found from the file", "0": "0", "1": "1" };

export interface Truth {
  kind: TruthKind;
  files: (File | undefined)[];
  base: keyof typeof BASES;
}

export const NO_TRUTH: Truth = { kind: "auto", files: [], base: "" };

export function missingTruth({ kind, files }: Truth): string | false {
  const label = FORMATS[kind].files.find((_, slot) => !files[slot]);
  return label ? `Choose the ${label.toLowerCase()}.` : false;
}

export function truthForm({ kind, files, base }: Truth) {
  return {
    truth: files.slice(0, FORMATS[kind].files.length).filter((file) => file !== undefined),
    truth_kind: kind,
    index_base: (FORMATS[kind].hasIndices && base) || undefined,
  };
}

export function TruthFields({
  kinds,
  truth,
  onChange,
}: {
  kinds: Kind[];
  truth: Truth;
  onChange: (truth: Truth) => void;
}) {
  const { truthKinds } = useService();
  const offered = Object.entries(FORMATS).filter(([, format]) => format.kinds.some((kind) => kinds.includes(kind)));
  const { files, hasIndices } = FORMATS[truth.kind];
  return (
    <>
      <Select<TruthKind>
        label="Kind of ground truth"
        hint={truthKinds[truth.kind]}
        choices={Object.fromEntries(offered.map(([kind, { name }]) => [kind, name]))}
        value={truth.kind}
        onChange={(kind) => onChange({ ...truth, kind })}
      />
      {files.map((label, slot) => (
        <FileDrop
          key={label}
          label={label}
          hint="Drop or choose a file"
          files={[truth.files[slot]]}
          onFiles={([file]) => onChange({ ...truth, files: Object.assign([...truth.files], { [slot]: file }) })}
        />
      ))}
      {hasIndices && kinds.some((kind) => SHAPES.includes(kind)) && (
        <Select
          label="Indices count from"
          choices={BASES}
          value={truth.base}
          onChange={(base) => onChange({ ...truth, base })}
        />
      )}
    </>
  );
}
