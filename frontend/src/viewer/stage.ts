import { WebGLRenderer } from "three";
import { Projection } from "./camera";
import type { Intentions } from "./gestures";
import type { Probe, Scene, Side } from "./scene";
import { Sketch, type Spot } from "./sketch";

const RADIANS_PER_PIXEL = 0.008;
const MAX_PIXEL_RATIO = 2;

/** Draws a scene's panes on one WebGL canvas and its marks on another, and only when something has changed. */
export class Stage {
  private readonly renderer: WebGLRenderer;
  private readonly resizes = new ResizeObserver(() => this.redraw());
  private scene: Scene = { panes: [] };
  private pointer: { pane: Side; at: Spot } | null = null;
  private clicked: Probe | null = null;
  private shapesStale = true;
  private frame = 0;

  /** `grid` holds one element per pane, so that the style sheet decides the layout. Throws without WebGL 2. */
  constructor(
    private readonly grid: HTMLElement,
    shapes: HTMLCanvasElement,
    private readonly marks: HTMLCanvasElement,
    private readonly onProbe: (probe: Probe | null) => void,
  ) {
    this.renderer = new WebGLRenderer({ canvas: shapes, alpha: true, antialias: true });
    this.renderer.autoClear = false;
    this.renderer.sortObjects = false; // sorting would measure every geometry, NaN and all
    shapes.addEventListener("webglcontextrestored", () => this.redraw());
    this.resizes.observe(grid);
  }

  show(scene: Scene): void {
    this.shapesStale ||= scene.panes !== this.scene.panes;
    if (scene.subject !== this.scene.subject) this.clicked = null;
    this.scene = scene;
    this.schedule();
  }

  /** Draw at once, and return the canvases from back to front. They can be copied until the task ends. */
  capture(): HTMLCanvasElement[] {
    this.pointer = null;
    this.shapesStale = true;
    this.draw();
    return [this.renderer.domElement, this.marks];
  }

  magnify(factor: number): void {
    for (const camera of new Set(this.scene.panes.map((pane) => pane.camera))) camera.magnify(factor);
    this.redraw();
  }

  reset(): void {
    for (const { camera } of this.scene.panes) camera.reset();
    this.redraw();
  }

  /** A pick that `onPick` does not take leaves a mark, until the next one. */
  intentions(pane: Side, onPick: (probe: Probe) => boolean): Intentions {
    const camera = () => this.scene.panes[pane].camera;
    const turn = (x: number, y: number, z: number) => {
      const handedness = this.scene.panes[pane].mirrored ? -1 : 1;
      if (!camera().flat) camera().turn(x, handedness * y, handedness * z);
      this.redraw();
    };
    const pan = (dx: number, dy: number) => {
      camera().centre.sub(this.projection(pane).displacement(dx, dy));
      this.redraw();
    };
    return {
      pan,
      drag: (dx, dy) => (camera().flat ? pan(dx, dy) : turn(dy * RADIANS_PER_PIXEL, dx * RADIANS_PER_PIXEL, 0)),
      roll: (radians) => turn(0, 0, radians),
      zoom: (factor, about) => {
        const { left, top, width, height } = this.grid.children[pane].getBoundingClientRect();
        const [dx, dy] = [about.x - left - width / 2, about.y - top - height / 2];
        pan(-dx, -dy);
        camera().magnify(factor);
        pan(dx, dy);
      },
      reset: () => this.reset(),
      point: (at) => {
        this.pointer = at && { pane, at };
        this.schedule();
      },
      paint: (at) => {
        const probe = this.scene.brush && this.probe(pane, at);
        if (probe) this.scene.brush?.dab(probe, this.projection(pane).pixelsPerUnit);
        return Boolean(probe);
      },
      lift: () => this.scene.brush?.lift(),
      pick: (at) => {
        const probe = this.probe(pane, at);
        this.clicked = probe && onPick(probe) ? null : probe;
        this.schedule();
      },
    };
  }

  projection(pane: number): Projection {
    const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = this.grid.children[pane] as HTMLElement;
    const { camera, mirrored } = this.scene.panes[pane];
    const rect = { left: offsetLeft, top: offsetTop, width: offsetWidth, height: offsetHeight };
    return new Projection(camera, rect, mirrored);
  }

  dispose(): void {
    cancelAnimationFrame(this.frame);
    this.resizes.disconnect();
    this.renderer.dispose();
    this.renderer.forceContextLoss(); // frees every buffer and texture now, not at the next garbage collection
  }

  private probe(pane: Side, at: Spot): Probe | null {
    if (pane >= this.scene.panes.length) return null;
    const { left, top } = this.grid.getBoundingClientRect();
    return this.scene.probe?.(pane, this.projection(pane), at.x - left, at.y - top) ?? null;
  }

  private redraw(): void {
    this.shapesStale = true;
    this.schedule();
  }

  private schedule(): void {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  private draw(): void {
    const { offsetWidth: width, offsetHeight: height } = this.grid;
    if (!width || !height) return;
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    if (this.marks.width !== Math.floor(width * ratio) || this.marks.height !== Math.floor(height * ratio)) {
      this.renderer.setDrawingBufferSize(width, height, ratio);
      Object.assign(this.marks, { width: Math.floor(width * ratio), height: Math.floor(height * ratio) });
      this.shapesStale = true;
    }
    const projections = this.scene.panes.map((_, pane) => this.projection(pane));
    if (this.shapesStale) this.drawShapes(projections, height);
    this.drawMarks(projections, ratio);
    if (this.scene.isMoving) this.redraw();
  }

  private drawShapes(projections: Projection[], stageHeight: number): void {
    const { renderer } = this;
    this.shapesStale = false;
    renderer.clear();
    projections.forEach((projection, pane) => {
      const { left, top, width, height } = projection.rect;
      renderer.setViewport(left, stageHeight - top - height, width, height);
      for (const layer of this.scene.panes[pane].layers) {
        const lens = projection.forRenderer();
        renderer.render(layer(lens), lens);
      }
    });
  }

  private drawMarks(projections: Projection[], ratio: number): void {
    const context = this.marks.getContext("2d") as CanvasRenderingContext2D;
    context.reset();
    context.scale(ratio, ratio);
    const sketch = new Sketch(context, projections);
    const probe = this.pointer && this.probe(this.pointer.pane, this.pointer.at);
    this.scene.annotate?.(sketch);
    this.clicked?.draw(sketch);
    probe?.draw(sketch);
    this.onProbe(probe ?? this.clicked);
  }
}
