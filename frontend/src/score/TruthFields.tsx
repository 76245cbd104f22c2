import { useService } from "../api/queries";
import type { Kind, TruthKind } from "../api/types";
import { FileDrop } from "../ui/FileDrop";
import { Select } from "../ui/fields";
import { appliesTo, BASES, FORMATS, SHAPES, type Truth } from "./truth";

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
  const offered = Object.entries(FORMATS).filter(([kind]) => appliesTo(kind as TruthKind, kinds));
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
          onFiles={([file]) =>
            onChange({ ...truth, files: Object.assign([...truth.files], { [slot]: file }), isReversed: false })
          }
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
