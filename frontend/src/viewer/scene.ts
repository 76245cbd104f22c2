import type { Object3D, OrthographicCamera } from "three";
import type { Camera, Projection } from "./camera";
import type { Sketch } from "./sketch";

export const SOURCE = 0;
export const TARGET = 1;
export type Side = typeof SOURCE | typeof TARGET;
export type Both<T> = readonly [source: T, target: T];
export const SIDES: Both<Side> = [SOURCE, TARGET];
export const SIDE_NAMES: Both<string> = ["Source", "Target"];
/** As the API names them. */
export const SIDE_KEYS = ["source", "target"] as const;

export function both<T>(make: (side: Side) => T): Both<T> {
  return [make(SOURCE), make(TARGET)];
}

export function otherSide(side: Side): Side {
  return side === SOURCE ? TARGET : SOURCE;
}

export interface Pane {
  title: string;
  caption: string;
  camera: Camera;
  mirrored?: boolean;
  /** Each is called just before it is drawn, so that one object can look different in two panes. */
  layers: ((lens: OrthographicCamera) => Object3D)[];
}

/** What lies under the pointer. */
export interface Probe {
  side: Side;
  row: number;
  text: string;
  draw(sketch: Sketch): void;
}

export interface Brush {
  dab(probe: Probe, pixelsPerUnit: number): void;
  lift(): void;
}

/** What a viewer shows. The GPU draws again only when `panes` is a new array or a camera moves. */
export interface Scene {
  panes: Pane[];
  /** The mark of a click stays for as long as this does. */
  subject?: unknown;
  /** It is then drawn again at every frame. */
  isMoving?: boolean;
  /** With one, a drag that starts on a shape paints it. */
  brush?: Brush;
  annotate?(sketch: Sketch): void;
  probe?(pane: Side, projection: Projection, x: number, y: number): Probe | null;
}
