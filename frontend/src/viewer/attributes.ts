import { BufferAttribute, type BufferGeometry } from "three";

/** Give a geometry a per-vertex array. It goes to the GPU only if it is new, and into the buffer that is there. */
export function setPerVertex(geometry: BufferGeometry, name: string, array: Float32Array | Uint8Array, size = 3): void {
  const attribute = geometry.getAttribute(name) as BufferAttribute | undefined;
  if (!attribute) geometry.setAttribute(name, new BufferAttribute(array, size, name === "tint"));
  else if (attribute.array !== array) Object.assign(attribute, { array, needsUpdate: true });
}
