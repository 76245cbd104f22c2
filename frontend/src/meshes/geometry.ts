/** The faces whose corners are all finite: scans hold NaN vertices that faces use. */
export function drawableFaces(points: Float32Array, faces: Uint32Array): Uint32Array {
  const finite = (vertex: number) =>
    Number.isFinite(points[3 * vertex] + points[3 * vertex + 1] + points[3 * vertex + 2]);
  const kept = new Uint32Array(faces.length);
  let count = 0;
  for (let at = 0; at < faces.length; at += 3) {
    if (!(finite(faces[at]) && finite(faces[at + 1]) && finite(faces[at + 2]))) continue;
    for (let corner = 0; corner < 3; corner++) kept[count++] = faces[at + corner];
  }
  return kept.subarray(0, count);
}

/** Area-weighted normals of unit length; zero at a vertex that no face uses. */
export function vertexNormals(points: Float32Array, faces: Uint32Array): Float32Array {
  const normals = new Float32Array(points.length);
  for (let at = 0; at < faces.length; at += 3) {
    const a = 3 * faces[at];
    const b = 3 * faces[at + 1];
    const c = 3 * faces[at + 2];
    for (let axis = 0; axis < 3; axis++) {
      const u = (axis + 1) % 3;
      const v = (axis + 2) % 3;
      const cross =
        (points[b + u] - points[a + u]) * (points[c + v] - points[a + v]) -
        (points[b + v] - points[a + v]) * (points[c + u] - points[a + u]);
      normals[a + axis] += cross;
      normals[b + axis] += cross;
      normals[c + axis] += cross;
    }
  }
  for (let at = 0; at < normals.length; at += 3) {
    const length = Math.sqrt(normals[at] ** 2 + normals[at + 1] ** 2 + normals[at + 2] ** 2) || 1;
    for (let axis = 0; axis < 3; axis++) normals[at + axis] /= length;
  }
  return normals;
}

/** The points, with NaN for those that have no match. */
export function whereMatched(points: Float32Array, index: Int32Array): Float32Array {
  return points.map((value, at) => (index[Math.floor(at / 3)] < 0 ? Number.NaN : value));
}

/** Rows of x, y, z and 1; all 0 for a NaN row, which shaders cannot be trusted to detect. */
export function withValidity(points: Float32Array): Float32Array {
  const rows = new Float32Array((4 * points.length) / 3);
  for (let from = 0, to = 0; from < points.length; from += 3, to += 4) {
    if (Number.isNaN(points[from] + points[from + 1] + points[from + 2])) continue;
    for (let axis = 0; axis < 3; axis++) rows[to + axis] = points[from + axis];
    rows[to + 3] = 1;
  }
  return rows;
}
