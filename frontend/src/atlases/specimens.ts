import { useService } from "../api/queries";
import type { Atlas } from "../api/types";
import type { Intake } from "../collections/ManyFiles";
import { specimenAddress } from "../ui/navigation";
import { capitalised } from "../ui/text";

export const TABLE_SUFFIXES = [".csv", ".tsv", ".txt"];

export function useSpecimenIntake(): Intake {
  const { suffixes, landmark_suffixes, atlas_specimens: most } = useService().limits;
  return {
    noun: "specimen",
    hint: "Drop a folder of meshes, or choose them. Landmark files that are named like a mesh go with it",
    suffixes: suffixes.meshes,
    most,
    isDeep: true,
    companions: [...landmark_suffixes, ...TABLE_SUFFIXES],
  };
}

export function atlasRows({ id, rows }: Atlas) {
  return rows.map((specimen) => {
    const { row, quality, job, is_corrected, has_landmarks, use } = specimen;
    const remarks = [
      is_corrected && "corrected",
      has_landmarks && "has landmarks",
      use === "include" && "kept in by you",
    ];
    return {
      ...specimen,
      address: quality !== null || job ? specimenAddress(id, row) : undefined,
      remark: capitalised(remarks.filter(Boolean).join(", ")),
    };
  });
}
