/** Builds a mesh's search tree away from the page's thread: it takes seconds for a million faces. */
import { BufferAttribute, BufferGeometry } from "three";
import { MeshBVH } from "three-mesh-bvh";

self.onmessage = ({ data }: MessageEvent<{ points: Float32Array; faces: Uint32Array }>) => {
  const geometry = new BufferGeometry()
    .setAttribute("position", new BufferAttribute(data.points, 3))
    .setIndex(new BufferAttribute(data.faces, 1));
  const tree = MeshBVH.serialize(new MeshBVH(geometry), { cloneBuffers: false });
  self.postMessage(tree, { transfer: [...tree.roots, data.faces.buffer] });
};
