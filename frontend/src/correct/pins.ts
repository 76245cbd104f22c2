import type { Pin } from "../api/types";
import { type Side, SOURCE } from "../viewer/scene";

export interface Pinning {
  pins: Pin[];
  /** A vertex that waits for its partner on the other shape. */
  pending?: { side: Side; row: number };
}

/** A vertex is in one pin at most: a newer pin replaces an older one that shares a vertex with it. */
export function withPins(pins: Pin[], added: Pin[]): Pin[] {
  const [sources, targets] = [0, 1].map((side) => new Set(added.map((pin) => pin[side])));
  return [...pins.filter(([source, target]) => !sources.has(source) && !targets.has(target)), ...added];
}

/** Picks may start on either shape. A second pick on the same shape moves the first. */
export function afterPick({ pins, pending }: Pinning, side: Side, row: number): Pinning {
  if (!pending || pending.side === side) return { pins, pending: { side, row } };
  return { pins: withPins(pins, [side === SOURCE ? [row, pending.row] : [pending.row, row]]) };
}
