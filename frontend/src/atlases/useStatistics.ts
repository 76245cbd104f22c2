/** An atlas's statistics, with its shapes in the viewer's space. */
import { keepPreviousData, skipToken, useQuery } from "@tanstack/preact-query";
import { max, median, range } from "d3-array";
import { Matrix4 } from "three";
import { atlases } from "../api/client";
import type { Atlas } from "../api/types";
import type { Field } from "../viewer/colours";
import { frame, moved } from "../viewer/framing";

export const SIGNIFICANCE = 0.05;

export type Statistics = NonNullable<ReturnType<typeof useStatistics>["data"]>;
export type Comparison = NonNullable<ReturnType<typeof useComparison>["data"]>;

function rowsOf(values: Float32Array, length: number): Float32Array[] {
  return range(values.length / length).map((row) => values.subarray(row * length, (row + 1) * length));
}

function fieldOf(name: string, lengths: Float32Array, scale: number): Field {
  const values = lengths.map((length) => scale * length);
  return { name, unit: "specimens’ units", maximum: max(values) || 1, values };
}

export function useStatistics({ id, result }: Atlas, keepsSize: boolean) {
  async function load() {
    const query = { keep_size: keepsSize };
    const [figures, arrays] = await Promise.all([atlases.statistics(id, query), atlases.view(id, query)]);
    const [mean, faces] = [arrays.get("mean", "F32"), Uint32Array.from(arrays.get("faces", "I32"))];
    const [toView] = frame(mean, new Matrix4(), false, faces);
    const scale = keepsSize ? 1 : (median(figures.centroid_sizes) ?? 1); // or lengths would depend on the vertex count
    return {
      ...figures,
      result,
      scale,
      keepsSize,
      toView,
      faces,
      mean: moved(mean, toView),
      /** Each is the move for one standard deviation. */
      modes: rowsOf(moved(arrays.get("modes", "F32"), toView.clone().setPosition(0, 0, 0)), mean.length),
      landmarks: moved(arrays.get("landmarks", "F32"), toView),
      variation: fieldOf("variation", arrays.get("variation", "F32"), scale),
    };
  }
  return useQuery({
    queryKey: ["statistics", id, result, keepsSize],
    queryFn: load,
    staleTime: "static",
    placeholderData: keepPreviousData,
  });
}

/** Without a column, nothing is asked. */
export function useComparison(id: string, { result, keepsSize, scale, toView, mean }: Statistics, column?: string) {
  async function load() {
    const query = { column: column as string, keep_size: keepsSize };
    const [figures, arrays] = await Promise.all([atlases.comparison(id, query), atlases.comparisonView(id, query)]);
    const effect = fieldOf("difference", arrays.get("effect", "F32"), scale);
    const chances = arrays.get("p_values", "F32");
    const values = effect.values.map((value, vertex) => (chances[vertex] <= SIGNIFICANCE ? value : Number.NaN));
    return {
      ...figures,
      shapes: rowsOf(moved(arrays.get("shapes", "F32"), toView), mean.length),
      effect,
      significant: { ...effect, values },
    };
  }
  return useQuery({
    queryKey: ["comparison", id, result, keepsSize, column],
    queryFn: column === undefined ? skipToken : load,
    staleTime: "static",
  });
}

/** The mean, moved by so many standard deviations along each mode. */
export function shapeAt({ mean, modes }: Pick<Statistics, "mean" | "modes">, amounts: number[]): Float32Array {
  const shape = mean.slice();
  modes.forEach((mode, place) => {
    if (amounts[place]) for (let at = 0; at < shape.length; at++) shape[at] += amounts[place] * mode[at];
  });
  return shape;
}
