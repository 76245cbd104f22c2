/** Brings two inputs into one space of about unit size, in which they face the viewer and each other's way. */
import { Box3, Matrix3, Matrix4, Vector3 } from "three";

const SAMPLE_ROWS = 5000;
const LEAST_OPENNESS = 0.1; // a hemisphere has 0.5
const POWER_ITERATIONS = 60;
const [X, Y, Z] = [new Vector3(1, 0, 0), new Vector3(0, 1, 0), new Vector3(0, 0, 1)];

/** Rows of three numbers, from rows of two or three. */
export function inSpace(points: Float32Array, dimensions: number): Float32Array {
  if (dimensions === 3) return points;
  return Float32Array.from({ length: 1.5 * points.length }, (_, at) =>
    at % 3 === 2 ? 0 : points[2 * Math.floor(at / 3) + (at % 3)],
  );
}

/** A row-major similarity of the plane (3×3) or of space (4×4), as one of space. */
export function similarity(rows: ArrayLike<number>): Matrix4 {
  if (rows.length === 16) return new Matrix4().fromArray(rows).transpose();
  const scale = Math.hypot(rows[0], rows[3]);
  return new Matrix4(rows[0], rows[1], 0, rows[2], rows[3], rows[4], 0, rows[5], 0, 0, scale, 0, 0, 0, 0, 1);
}

export function moved(points: Float32Array, matrix: Matrix4): Float32Array {
  const result = new Float32Array(points.length);
  const point = new Vector3();
  for (let at = 0; at < points.length; at += 3) point.fromArray(points, at).applyMatrix4(matrix).toArray(result, at);
  return result;
}

/** The box round the finite points, or round those of them that `rows` names. */
export function boundsOf(points: Float32Array, rows?: Uint32Array): Box3 {
  const box = new Box3();
  const point = new Vector3();
  const count = rows?.length || points.length / 3;
  for (let at = 0; at < count; at++) {
    point.fromArray(points, 3 * (rows?.length ? rows[at] : at));
    if (Number.isFinite(point.x + point.y + point.z)) box.expandByPoint(point);
  }
  return box;
}

/** The matrices that take the source and the target to the shared space. `transform` lays the source on the target. */
export function frame(
  source: Float32Array,
  transform: Matrix4,
  flat: boolean,
  faces: Uint32Array = new Uint32Array(),
): [Matrix4, Matrix4] {
  const box = boundsOf(source, faces);
  const scale = 2 / (box.getSize(new Vector3()).length() || 1);
  const centred = new Matrix4()
    .makeScale(scale, scale, scale)
    .multiply(new Matrix4().makeTranslation(box.getCenter(new Vector3()).negate()));
  const ofSource = flat
    ? centred
    : facingViewer(covariance(source, centred), meanNormal(source, faces)).multiply(centred);
  const back = transform.determinant() ? transform.clone().invert() : new Matrix4();
  return [ofSource, ofSource.clone().multiply(back)];
}

function covariance(points: Float32Array, centred: Matrix4): Matrix3 {
  const stride = Math.ceil(points.length / 3 / SAMPLE_ROWS);
  const sample: Vector3[] = [];
  for (let at = 0; at < points.length; at += 3 * stride) {
    const point = new Vector3().fromArray(points, at).applyMatrix4(centred);
    if (point.length() < 1.01) sample.push(point); // leaves out NaN, and strays that no face uses
  }
  const mean = sample.reduce((sum, point) => sum.addScaledVector(point, 1 / sample.length), new Vector3());
  const offsets = sample.map((point) => point.sub(mean).toArray());
  const entry = (at: number) => offsets.reduce((sum, row) => sum + row[at % 3] * row[Math.floor(at / 3)], 0);
  return new Matrix3().fromArray(Array.from({ length: 9 }, (_, at) => entry(at)));
}

/** By area. It is zero on a closed surface, and points to the outer side of an open one, such as a tooth's crown. */
function meanNormal(points: Float32Array, faces: Uint32Array): Vector3 {
  const [sum, a, b, c] = Array.from({ length: 4 }, () => new Vector3());
  let area = 0;
  for (let at = 0; at < faces.length; at += 3) {
    a.fromArray(points, 3 * faces[at]);
    b.fromArray(points, 3 * faces[at + 1]).sub(a);
    sum.add(b.cross(c.fromArray(points, 3 * faces[at + 2]).sub(a)));
    area += b.length();
  }
  return sum.divideScalar(area || 1);
}

/** The rotation that shows the broadest side from outside, with the file's y axis (else z) up as far as it can. */
function facingViewer(spread: Matrix3, outside: Vector3): Matrix4 {
  const longest = principalAxis(spread);
  const middle = principalAxis(spread, longest);
  const towards = (axis: Vector3, hint: Vector3) => axis.clone().multiplyScalar(axis.dot(hint) < 0 ? -1 : 1);
  const thinnest = longest.clone().cross(middle);
  const fileUp = Math.abs(thinnest.dot(Y)) < 0.8 ? Y : Z;
  const fileFront = (fileUp === Y ? Z.clone() : Y.clone().negate()).addScaledVector(X, 0.5);
  const out = towards(thinnest, Math.abs(outside.dot(thinnest)) > LEAST_OPENNESS ? outside : fileFront);
  const isUpright = [X, Y, Z].some((axis) => Math.abs(out.dot(axis)) > 0.9);
  const nearestUp = Math.abs(longest.dot(fileUp)) > Math.abs(middle.dot(fileUp)) ? longest : middle;
  const up = isUpright ? fileUp.clone().projectOnPlane(out).normalize() : towards(nearestUp, fileUp);
  return new Matrix4().makeBasis(up.clone().cross(out), up, out).transpose();
}

/** The direction of greatest spread, at right angles to `taken`. The shift keeps a line or a point from giving zero. */
function principalAxis(spread: Matrix3, taken = new Vector3()): Vector3 {
  const axis = taken.lengthSq() ? new Vector3(0.3, -0.8, 0.52) : new Vector3(0.61, 0.58, 0.54);
  for (let step = 0; step < POWER_ITERATIONS; step++) {
    axis.add(axis.clone().applyMatrix3(spread).multiplyScalar(1e3));
    axis.addScaledVector(taken, -axis.dot(taken)).normalize();
  }
  return axis;
}
