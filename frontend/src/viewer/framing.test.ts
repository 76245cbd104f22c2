import { Euler, MathUtils, Matrix4, Quaternion, Vector3 } from "three";
import { expect, test } from "vitest";
import { Camera, Projection } from "./camera";
import { boundsOf, frame, moved, similarity } from "./framing";

const SEEDS = [1, 2, 3, 4, 5, 6];
const random = () => MathUtils.seededRandom() - 0.5;

function randomPose(seed: number, handedness = 1): Matrix4 {
  MathUtils.seededRandom(seed);
  const rotation = new Quaternion().setFromEuler(new Euler(6 * random(), 6 * random(), 6 * random()));
  const scale = 10 ** (8 * random());
  const shift = new Vector3(random(), random(), random()).multiplyScalar(scale);
  return new Matrix4().compose(shift, rotation, new Vector3(handedness * scale, scale, scale));
}

function slab(): Float32Array {
  return Float32Array.from({ length: 3000 }, (_, at) => random() * [4, 2, 0.2][at % 3]);
}

test.each(SEEDS)("a moved or mirrored copy lies on its source, broad side to the viewer (seed %i)", (seed) => {
  const [pose, transform] = [randomPose(seed), randomPose(seed + 100, (-1) ** seed)];
  const source = moved(slab(), pose);
  transform.setPosition(0, 0, 0);
  const [ofSource, ofTarget] = frame(source, transform, false);
  const [first, second] = [moved(source, ofSource), moved(moved(source, transform), ofTarget)];
  expect(Math.max(...first.map((value, at) => Math.abs(value - second[at])))).toBeLessThan(1e-4);
  expect(ofSource.determinant()).toBeGreaterThan(0);
  const size = boundsOf(first).getSize(new Vector3());
  expect(size.z).toBeLessThan(0.2 * Math.min(size.x, size.y));
});

test.each([
  ["one point", [1, 2, 3]],
  ["a line", [0, 0, 0, 0, 1, 0, 0, 2, 0]],
  ["a missing vertex", [0, 0, 0, 1, 1, 0, 2, 0, 1, Number.NaN, 0, 0]],
])("%s gets a usable frame", (_, coordinates) => {
  for (const matrix of frame(Float32Array.from(coordinates), new Matrix4(), false)) {
    expect(matrix.determinant()).toBeGreaterThan(0);
  }
});

test.each([
  [0, 1, 2],
  [0, 2, 1],
])("an open surface is seen from outside (%i %i %i)", (...face) => {
  const points = Float32Array.of(0, 0, 0, 3, 0, 0, 0, 2, 0);
  const shown = moved(points, frame(points, new Matrix4(), false, Uint32Array.from(face))[0]);
  const [a, b, c] = face.map((vertex) => new Vector3().fromArray(shown, 3 * vertex));
  expect(b.sub(a).cross(c.sub(a)).normalize().z).toBeCloseTo(1);
});

test("a transform that collapses the source still shows the target", () => {
  expect(frame(slab(), new Matrix4().makeScale(0, 0, 0), false)[1].determinant()).toBeGreaterThan(0);
});

test("a similarity of the plane is read by rows", () => {
  expect([...moved(Float32Array.of(1, 0, 0), similarity([0, -2, 5, 2, 0, 7, 0, 0, 1]))]).toEqual([5, 9, 0]);
});

test.each(SEEDS)("marks, picking and the renderer agree on where a point is (seed %i)", (seed) => {
  MathUtils.seededRandom(seed);
  const points = slab();
  const camera = new Camera(boundsOf(points), false);
  camera.turn(random(), 4 * random(), random());
  camera.magnify(1 + random());
  const projection = new Projection(camera, { left: 400, top: 0, width: 400, height: 300 }, seed % 2 === 0);
  const point = new Vector3().fromArray(points, 3 * seed);
  const { x, y } = projection.locate(points, seed);
  expect(projection.ray(x, y).distanceToPoint(point)).toBeCloseTo(0);
  expect(projection.nearest(points, x, y, 0.01)).toBe(seed);
  const lens = projection.forRenderer();
  lens.updateMatrixWorld();
  point.project(lens);
  expect(600 + 200 * point.x).toBeCloseTo(x);
  expect(150 - 150 * point.y).toBeCloseTo(y);
});
