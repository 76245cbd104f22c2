import { useService } from "../api/queries";
import type { Batch, Job } from "../api/types";
import type { Intake } from "../collections/ManyFiles";
import type { Row } from "../collections/rows";
import { describeOptions, outcomeOf } from "../jobs/status";
import { jobAddress } from "../ui/navigation";
import { formatCount, formatList } from "../ui/text";

export function useTargetIntake(): Intake {
  const { suffixes, batch_targets: most } = useService().limits;
  return { noun: "target", hint: "Choose many meshes, or drop their folder", suffixes: suffixes.meshes, most };
}

export function batchRows({ rows }: Batch): Row[] {
  return rows.map((job: Job) => {
    const missing = job.summary?.missing_landmarks ?? [];
    return {
      ...outcomeOf(job),
      row: job.row as number,
      name: job.target,
      address: jobAddress(job.id),
      is_mirrored: job.summary?.is_mirrored ?? null,
      matched_shares: job.summary?.matched_shares ?? null,
      message: job.error?.message ?? describeOptions(job.options),
      warning: missing.length ? `${formatCount(missing.length, "landmark")} missing: ${formatList(missing)}` : "",
    };
  });
}
