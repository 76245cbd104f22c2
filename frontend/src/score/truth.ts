import type { Kind, TruthKind } from "../api/types";

export const SHAPES: Kind[] = ["meshes", "points"];
const PAIR = ["Ground truth of the source", "Ground truth of the target"];
const ONE = ["Ground truth file"];
export const FORMATS: Record<TruthKind, { name: string; kinds: Kind[]; files: string[]; hasIndices?: boolean }> = {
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
export const BASES = { "": "Found from the file", "0": "0", "1": "1" };

export interface Truth {
  kind: TruthKind;
  files: (File | undefined)[];
  base: keyof typeof BASES;
  /** Its one file was chosen before source and target changed places, so it leads the wrong way. */
  isReversed?: boolean;
}

export const NO_TRUTH: Truth = { kind: "auto", files: [], base: "" };

export function appliesTo(kind: TruthKind, inputs: Kind[]): boolean {
  return FORMATS[kind].kinds.some((each) => inputs.includes(each));
}

/** The same ground truth after source and target have changed places. */
export function swapped(truth: Truth): Truth {
  const [first, second] = truth.files;
  if (FORMATS[truth.kind].files === PAIR) return { ...truth, files: [second, first] };
  return { ...truth, isReversed: Boolean(first) && !truth.isReversed };
}

export function missingTruth({ kind, files, isReversed }: Truth): string | false {
  if (isReversed && FORMATS[kind].files === ONE) {
    return `${files[0]?.name} was chosen for the other direction. Swap back, or choose the ground truth again.`;
  }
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
