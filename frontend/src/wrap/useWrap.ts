import { quantile } from "d3-array";
import { readArrays } from "../api/arrays";
import type { Job } from "../api/types";
import type { Pair } from "../meshes/pair";
import { useExport } from "../meshes/useExport";
import type { Field } from "../viewer/colours";
import { moved } from "../viewer/framing";
import { TARGET } from "../viewer/scene";

const SCALE_QUANTILE = 0.99; // so that a few strays do not take the whole scale

export interface Wrap {
  /** The source's vertices in the target's shape, in the shared space. */
  points: Float32Array;
  /** The vertices of the faces that are folded. */
  folded: number[];
  distance: Field;
  figures: { folded_share: number; mean_distance: number | null; gap_share: number; warning: string };
}

export function useWrap(job: Job, { shapes }: Pair, isWanted: boolean) {
  async function read(file: File): Promise<Wrap> {
    const arrays = readArrays(await file.arrayBuffer());
    const values = arrays.get("wrap_distances", "F32");
    const folded = arrays.get("wrap_folded", "U8");
    const maximum = quantile(values, SCALE_QUANTILE) || 1;
    return {
      points: moved(arrays.get("morphed_points", "F32"), shapes[TARGET].frame),
      folded: [...folded.keys()].filter((vertex) => folded[vertex]),
      distance: { name: "distance", unit: "target’s units", maximum, values },
      figures: JSON.parse(arrays.texts.wrap),
    };
  }
  return useExport(job, { format: "morph-view" }, read, isWanted);
}
