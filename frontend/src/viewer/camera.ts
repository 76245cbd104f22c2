import { type Box3, OrthographicCamera, Quaternion, Ray, Vector3 } from "three";

const FILL = 0.84; // share of a pane that the content takes at first
const ZOOM_RANGE = [0.2, 400] as const;

export interface Rect {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** An orthographic viewpoint with no fixed "up", since files come in any pose. Panes that share one are linked. */
export class Camera {
  readonly centre = new Vector3();
  readonly rotation = new Quaternion();
  zoom = 1;

  /** `flat` content lies in the plane z = 0, and can be moved but not turned. */
  constructor(
    readonly bounds: Box3,
    readonly flat: boolean,
  ) {
    this.reset();
  }

  reset(): void {
    this.bounds.getCenter(this.centre);
    this.rotation.identity();
    this.zoom = 1;
  }

  /** Turn the content about the screen's axes, by radians. */
  turn(aboutX: number, aboutY: number, aboutZ: number): void {
    const axis = new Vector3(aboutX, aboutY, aboutZ);
    const angle = axis.length();
    if (angle > 0) this.rotation.multiply(new Quaternion().setFromAxisAngle(axis.normalize(), -angle)).normalize();
  }

  magnify(factor: number): void {
    this.zoom = Math.min(Math.max(this.zoom * factor, ZOOM_RANGE[0]), ZOOM_RANGE[1]);
  }
}

/** A camera as it stands, seen through one pane. Screen positions are CSS pixels from the stage's corner. */
export class Projection {
  readonly pixelsPerUnit: number;
  private readonly right: Vector3;
  private readonly down: Vector3;
  private readonly forward: Vector3;
  private readonly reach: number;

  constructor(
    private readonly camera: Camera,
    readonly rect: Rect,
    private readonly mirrored = false,
  ) {
    const size = camera.bounds.getSize(new Vector3());
    const least = size.length() / 4 || 1; // a line or a single point still gets a finite scale
    const fit = Math.min(rect.width / Math.max(size.x, least), rect.height / Math.max(size.y, least));
    this.pixelsPerUnit = FILL * fit * camera.zoom;
    this.right = new Vector3(mirrored ? -1 : 1, 0, 0).applyQuaternion(camera.rotation);
    this.down = new Vector3(0, -1, 0).applyQuaternion(camera.rotation);
    this.forward = new Vector3(0, 0, -1).applyQuaternion(camera.rotation);
    this.reach = 8 * least + camera.bounds.distanceToPoint(camera.centre);
  }

  /** Where row `row` of `points` appears. Its z is the depth, which grows away from the viewer. */
  locate(points: Float32Array, row: number, into = new Vector3()): Vector3 {
    const { rect, pixelsPerUnit } = this;
    into.fromArray(points, 3 * row).sub(this.camera.centre);
    return into.set(
      rect.left + rect.width / 2 + into.dot(this.right) * pixelsPerUnit,
      rect.top + rect.height / 2 + into.dot(this.down) * pixelsPerUnit,
      into.dot(this.forward),
    );
  }

  contains({ x, y }: { x: number; y: number }): boolean {
    const { left, top, width, height } = this.rect;
    return x >= left && x <= left + width && y >= top && y <= top + height;
  }

  /** The move in space that a move on the screen stands for. */
  displacement(dx: number, dy: number): Vector3 {
    return this.right.clone().multiplyScalar(dx).addScaledVector(this.down, dy).divideScalar(this.pixelsPerUnit);
  }

  /** The line of sight through a screen position. */
  ray(x: number, y: number): Ray {
    const { left, top, width, height } = this.rect;
    const origin = this.displacement(x - left - width / 2, y - top - height / 2).add(this.camera.centre);
    return new Ray(origin.addScaledVector(this.forward, -this.reach), this.forward);
  }

  /** The row that a pointer at (x, y) means: of those within `radius` pixels, a close one at the front; else -1. */
  nearest(points: Float32Array, x: number, y: number, radius: number, allowed?: (row: number) => boolean): number {
    const at = new Vector3();
    const depthPixelsPerUnit = this.pixelsPerUnit / 10;
    let best = -1;
    let lowest = Number.POSITIVE_INFINITY;
    for (let row = 0; row < points.length / 3; row++) {
      this.locate(points, row, at);
      const squared = (at.x - x) ** 2 + (at.y - y) ** 2;
      if (!(squared <= radius ** 2) || allowed?.(row) === false) continue;
      const cost = Math.sqrt(squared) + at.z * depthPixelsPerUnit;
      if (cost < lowest) [best, lowest] = [row, cost];
    }
    return best;
  }

  forRenderer(): OrthographicCamera {
    const x = ((this.mirrored ? -0.5 : 0.5) * this.rect.width) / this.pixelsPerUnit;
    const y = (0.5 * this.rect.height) / this.pixelsPerUnit;
    const lens = new OrthographicCamera(-x, x, y, -y, -this.reach, this.reach);
    lens.position.copy(this.camera.centre);
    lens.quaternion.copy(this.camera.rotation);
    return lens;
  }
}
