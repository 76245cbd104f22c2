import { BufferAttribute, BufferGeometry, DoubleSide, Vector3 } from "three";
import { MeshBVH, type SerializedBVH } from "three-mesh-bvh";
import type { Projection } from "../viewer/camera";

const REACH_PIXELS = 10;
const HIDDEN_DEPTH = 0.02; // of a shape whose diagonal is 2

/** Finds the vertex under the pointer: by a search tree on a mesh; on a cloud, or until the tree is built, by a scan. */
export class Picker {
  private tree?: MeshBVH;
  private readonly builder?: Worker;

  constructor(
    private readonly points: Float32Array,
    faces: Uint32Array,
    onReady: () => void,
  ) {
    if (!faces.length) return;
    this.builder = new Worker(new URL("./bvh.worker.ts", import.meta.url), { type: "module" });
    this.builder.onmessage = ({ data }: MessageEvent<SerializedBVH>) => {
      const geometry = new BufferGeometry().setAttribute("position", new BufferAttribute(points, 3));
      this.tree = MeshBVH.deserialize(data, geometry);
      this.dispose();
      onReady();
    };
    this.builder.postMessage({ points, faces });
  }

  /** The vertex at a screen position; -1 if there is none. */
  vertexAt(projection: Projection, x: number, y: number): number {
    if (!this.tree) return projection.nearest(this.points, x, y, REACH_PIXELS);
    const hit = this.tree.raycastFirst(projection.ray(x, y), DoubleSide);
    if (!hit?.face) return -1;
    const distance = (vertex: number) => new Vector3().fromArray(this.points, 3 * vertex).distanceTo(hit.point);
    return [hit.face.a, hit.face.b, hit.face.c].reduce((best, next) => (distance(next) < distance(best) ? next : best));
  }

  /** Whether the mesh stands between the viewer and a row of `points`. */
  hides(projection: Projection, points: Float32Array, row: number): boolean {
    const { x, y } = projection.locate(points, row);
    const ray = projection.ray(x, y);
    const hit = Number.isFinite(x) && this.tree?.raycastFirst(ray, DoubleSide);
    return hit ? new Vector3().fromArray(points, 3 * row).distanceTo(ray.origin) - hit.distance > HIDDEN_DEPTH : false;
  }

  dispose(): void {
    this.builder?.terminate();
  }
}
