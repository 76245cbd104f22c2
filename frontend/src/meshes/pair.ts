/** A mesh result, made ready to draw: both shapes in one space, with the map in each direction. */

import { Matrix4, Vector3 } from "three";
import type { Arrays } from "../api/arrays";
import type { Job } from "../api/types";
import { Camera } from "../viewer/camera";
import { confidenceField, type Field, placeColours } from "../viewer/colours";
import { boundsOf, frame, moved, similarity } from "../viewer/framing";
import {
  type Both,
  both,
  otherSide,
  type Pane,
  SIDE_KEYS,
  SIDE_NAMES,
  type Side,
  SOURCE,
  TARGET,
} from "../viewer/scene";
import { drawableFaces, whereMatched } from "./geometry";
import { Picker } from "./picker";
import { Surface } from "./surface";

export interface Shape {
  points: Float32Array;
  surface: Surface;
  picker: Picker;
  /** The shared space holds a mirrored target reflected, so its pane reflects it back. */
  mirrored: boolean;
  /** To the shared space: from the arrays that the service sends, and from the file's own frame. */
  frame: Matrix4;
  placement: Matrix4;
  /** For each vertex, its partner on the other shape, and the point where it lands there. */
  index: Int32Array;
  landings: Float32Array;
  confidence: Field;
  mapColours: Uint8Array;
  ownColours?: Uint8Array;
  landmarks?: Float32Array;
  graph: { nodes: Int32Array; edges: Int32Array; partner: Int32Array };
}

export interface Pair {
  names: Both<string>;
  provenance: string;
  shapes: Both<Shape>;
  camera: Camera;
}

const MAP_PREFIXES = ["", "reverse_"];

export function preparePair(job: Job, arrays: Arrays, onPickerReady: () => void): Pair {
  const inFile = both((side) => arrays.get(`${SIDE_KEYS[side]}_points`, "F32"));
  const faces = both((side) => drawableFaces(inFile[side], arrays.get(`${SIDE_KEYS[side]}_faces`, "U32")));
  const frames = frame(inFile[SOURCE], similarity(arrays.get("transform", "F64")), false, faces[SOURCE]);
  const targetBox = boundsOf(inFile[TARGET]);
  const placed = (name: string, into: Matrix4) => (arrays.has(name) ? moved(arrays.get(name, "F32"), into) : undefined);

  const shapes = both((side): Shape => {
    const [name, map] = [SIDE_KEYS[side], MAP_PREFIXES[side]];
    const points = moved(inFile[side], frames[side]);
    const origin = new Vector3().fromArray(arrays.get(`${name}_origin`, "F64"));
    const index = arrays.get(`${map}index`, "I32");
    const landings = arrays.get(`${map}matched_points`, "F32");
    const ofGraph = (part: string) => arrays.get(`${name}_graph_${part}`, "I32");
    return {
      points,
      surface: new Surface(points, faces[side]),
      picker: new Picker(points, faces[side], onPickerReady),
      mirrored: frames[side].determinant() < 0,
      frame: frames[side],
      placement: frames[side].clone().multiply(new Matrix4().makeTranslation(origin.negate())),
      index,
      landings: moved(landings, frames[otherSide(side)]),
      confidence: confidenceField(arrays.get(`${map}confidence`, "F32"), index),
      mapColours: placeColours(side === SOURCE ? landings : whereMatched(inFile[TARGET], index), targetBox),
      ownColours: arrays.has(`${name}_colors`) ? arrays.get(`${name}_colors`, "U8") : undefined,
      landmarks: placed(`${name}_landmarks`, frames[side]),
      graph: { nodes: ofGraph("nodes"), edges: ofGraph("edges"), partner: ofGraph("partner") },
    };
  });
  const [sourceBounds, targetBounds] = both((side) => boundsOf(shapes[side].points, faces[side]));
  return {
    names: [job.source, job.target],
    provenance: arrays.texts.provenance,
    shapes,
    camera: new Camera(sourceBounds.union(targetBounds), false),
  };
}

export function paneOf({ names, camera, shapes }: Pair, side: Side, layer: Pane["layers"][number]): Pane {
  return { title: SIDE_NAMES[side], caption: names[side], camera, mirrored: shapes[side].mirrored, layers: [layer] };
}
