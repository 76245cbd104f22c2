import type { Spot } from "./sketch";

const CLICK_SLACK_PIXELS = 5;
const DAB_SPACING_PIXELS = 6;
const KEY_STEP_PIXELS = 24;
const KEY_ROLL_RADIANS = Math.PI / 12;
export const ZOOM_STEP = 1.25;
const ZOOM_PER_WHEEL_PIXEL = 0.0015;
const PIXELS_PER_WHEEL_LINE = 30;
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** What a user can mean in a pane. Positions are pixels of the window. */
export interface Intentions {
  drag(dx: number, dy: number): void;
  pan(dx: number, dy: number): void;
  roll(radians: number): void;
  zoom(factor: number, about: Spot): void;
  reset(): void;
  point(at: Spot | null): void;
  pick(at: Spot): void;
  /** Whether there is a brush, and something under it. */
  paint(at: Spot): boolean;
  lift(): void;
}

/** Turn mouse, touch and keyboard events into intentions, until `signal` aborts. */
export function listenForGestures(element: HTMLElement, to: Intentions, signal: AbortSignal): void {
  const pressed = new Map<number, Spot>();
  let travelled = 0;
  let isPainting = false;
  const spotOf = (event: MouseEvent): Spot => ({ x: event.clientX, y: event.clientY });
  const centre = (): Spot => {
    const { left, top, width, height } = element.getBoundingClientRect();
    return { x: left + width / 2, y: top + height / 2 };
  };
  const on = <K extends keyof HTMLElementEventMap>(type: K, handle: (event: HTMLElementEventMap[K]) => void) =>
    element.addEventListener(type, handle, { signal, passive: false });

  function pinch(before: Spot, now: Spot, anchor: Spot): void {
    const span = (spot: Spot) => Math.hypot(spot.x - anchor.x, spot.y - anchor.y) || 1;
    const bearing = (spot: Spot) => Math.atan2(anchor.y - spot.y, spot.x - anchor.x);
    to.pan((now.x - before.x) / 2, (now.y - before.y) / 2);
    to.zoom(span(now) / span(before), { x: (now.x + anchor.x) / 2, y: (now.y + anchor.y) / 2 });
    to.roll(bearing(now) - bearing(before));
  }

  function stroke(from: Spot, dx: number, dy: number): void {
    const dabs = Math.ceil(Math.hypot(dx, dy) / DAB_SPACING_PIXELS);
    for (let dab = 1; dab <= dabs; dab++) to.paint({ x: from.x + (dx * dab) / dabs, y: from.y + (dy * dab) / dabs });
    to.point({ x: from.x + dx, y: from.y + dy });
  }

  function release(event: PointerEvent): boolean {
    if (isPainting) to.lift();
    isPainting = false;
    return pressed.delete(event.pointerId);
  }

  on("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    release(event); // a second finger ends a stroke
    pressed.set(event.pointerId, spotOf(event));
    isPainting =
      pressed.size === 1 && event.button === 0 && !event.shiftKey && !event.altKey && to.paint(spotOf(event));
    travelled = pressed.size > 1 || isPainting ? Number.POSITIVE_INFINITY : 0;
  });
  on("pointermove", (event) => {
    const before = pressed.get(event.pointerId);
    const now = spotOf(event);
    if (!before) return to.point(now);
    const [dx, dy] = [now.x - before.x, now.y - before.y];
    pressed.set(event.pointerId, now);
    if (isPainting) return stroke(before, dx, dy);
    travelled += Math.hypot(dx, dy);
    if (travelled < CLICK_SLACK_PIXELS) return;
    to.point(null);
    const anchor = [...pressed.values()].find((spot) => spot !== now);
    if (anchor) pinch(before, now, anchor);
    else if (event.altKey) to.roll(-dx / 100);
    else if (event.shiftKey || event.buttons > 1) to.pan(dx, dy);
    else to.drag(dx, dy);
  });
  on("pointerup", (event) => {
    if (!release(event) || travelled >= CLICK_SLACK_PIXELS || event.button !== 0) return;
    to.point(spotOf(event));
    to.pick(spotOf(event));
  });
  on("pointercancel", release);
  on("pointerleave", (event) => event.pointerType !== "touch" && to.point(null));
  on("contextmenu", (event) => event.preventDefault());
  on("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_WHEEL_LINE);
    to.zoom(Math.exp(-pixels * ZOOM_PER_WHEEL_PIXEL), spotOf(event));
  });

  const commands: Record<string, () => void> = {
    "+": () => to.zoom(ZOOM_STEP, centre()),
    "=": () => to.zoom(ZOOM_STEP, centre()),
    "-": () => to.zoom(1 / ZOOM_STEP, centre()),
    q: () => to.roll(KEY_ROLL_RADIANS),
    e: () => to.roll(-KEY_ROLL_RADIANS),
    "0": () => to.reset(),
    Enter: () => (to.paint(centre()) ? to.lift() : to.pick(centre())),
  };
  on("keydown", (event) => {
    const arrow = ARROWS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || commands[event.key])) return;
    event.preventDefault();
    if (arrow) to[event.shiftKey ? "pan" : "drag"](arrow[0] * KEY_STEP_PIXELS, arrow[1] * KEY_STEP_PIXELS);
    else commands[event.key]();
    to.point(centre());
  });
  on("focus", () => element.matches(":focus-visible") && to.point(centre()));
  on("blur", () => to.point(null));
}
