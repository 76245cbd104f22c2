import { ImageDown, Keyboard, Scan, ZoomIn, ZoomOut } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "../ui/buttons";
import { Dialog } from "../ui/Dialog";
import { Facts } from "../ui/Facts";
import { Notice } from "../ui/Notice";
import type { Field } from "./colours";
import { listenForGestures, ZOOM_STEP } from "./gestures";
import { Legend } from "./Legend";
import type { Probe, Scene, Side } from "./scene";
import { saveFigure } from "./snapshot";
import { Stage } from "./stage";

interface Props {
  scene: Scene;
  /** What made the result, for a saved picture to record. */
  provenance: string;
  /** The choices of what to show. */
  toolbar: ComponentChildren;
  /** Shown while the pointer is on nothing. */
  hint: string;
  field?: Field;
  /** What a saved picture is called, unless it shows a field. */
  figureName?: string;
  onPick?: (probe: Probe) => void;
  /** Lies over the panes: what is awaited, or why it did not come. */
  status?: ComponentChildren;
  /** The settings of the current view. */
  children: ComponentChildren;
}

export function Viewer({
  scene,
  provenance,
  toolbar,
  hint,
  field,
  figureName = "correspondence",
  onPick,
  status,
  children,
}: Props) {
  const root = useRef<HTMLDivElement>(null);
  const [stage, setStage] = useState<Stage | "unsupported">();
  const [readout, setReadout] = useState<string>();
  const [helping, setHelping] = useState(false);
  const picked = useRef(onPick);
  picked.current = onPick;
  const grid = () => root.current?.querySelector(".panes") as HTMLElement;
  const live = stage instanceof Stage ? stage : undefined;

  useLayoutEffect(() => {
    const [shapes, marks] = root.current?.querySelectorAll("canvas") ?? [];
    try {
      const created = new Stage(grid(), shapes, marks, (probe) => setReadout(probe?.text));
      setStage(created);
      return () => created.dispose();
    } catch {
      setStage("unsupported");
    }
  }, []);

  useLayoutEffect(() => live?.show(scene), [live, scene]);

  useLayoutEffect(() => {
    if (!live) return;
    const listening = new AbortController();
    for (const [pane, element] of [...grid().children].entries()) {
      const intentions = live.intentions(pane as Side, (probe) => {
        picked.current?.(probe);
        return Boolean(picked.current);
      });
      listenForGestures(element as HTMLElement, intentions, listening.signal);
    }
    return () => listening.abort();
  }, [live, scene.panes.length]);

  function save() {
    if (!live || !root.current) return;
    const captions = scene.panes.map(({ title, caption }, pane) => ({
      text: `${title}: ${caption}`,
      rect: live.projection(pane).rect,
    }));
    const style = getComputedStyle(root.current);
    const figure = { canvases: live.capture(), style, width: grid().offsetWidth, captions, field, provenance };
    saveFigure(figure, `${field?.name.replaceAll(" ", "-") ?? figureName}.png`);
  }

  return (
    <section class="viewer card" aria-label="Viewer">
      <div class="viewer-bar">
        {toolbar}
        <div class="viewer-tools">
          <IconButton label="Zoom in" icon={ZoomIn} onClick={() => live?.magnify(ZOOM_STEP)} />
          <IconButton label="Zoom out" icon={ZoomOut} onClick={() => live?.magnify(1 / ZOOM_STEP)} />
          <IconButton label="Reset the view" icon={Scan} onClick={() => live?.reset()} />
          <IconButton label="Save the view as PNG" icon={ImageDown} onClick={save} />
          <IconButton label="Mouse and keyboard controls" icon={Keyboard} onClick={() => setHelping(true)} />
        </div>
      </div>
      <div class="stage" ref={root} data-picking={Boolean(onPick ?? scene.brush)}>
        <canvas />
        <canvas />
        <div class="panes">
          {scene.panes.map(({ title, caption }, pane) => (
            // biome-ignore lint/a11y/noNoninteractiveTabindex: the pane is steered with the keyboard
            <div key={pane} class="pane" role="application" aria-label={`${title} view`} tabIndex={0}>
              <p class="pane-label">
                <b>{title}</b> <span>{caption}</span>
              </p>
            </div>
          ))}
        </div>
        <div class="stage-status stack">{status}</div>
        {stage === "unsupported" && (
          <Notice tone="warning" title="This browser cannot draw the result">
            Turn on WebGL 2 (hardware acceleration) in its settings, or open this address in another browser. The
            downloads work without it.
          </Notice>
        )}
      </div>
      <div class="viewer-foot">
        <output class={readout ? "readout" : "readout muted"} aria-label="Under the pointer">
          {readout ?? hint}
        </output>
        <div class="viewer-settings">
          {children}
          {field && <Legend field={field} />}
        </div>
      </div>
      {helping && <Controls flat={scene.panes[0].camera.flat} onClose={() => setHelping(false)} />}
    </section>
  );
}

function Controls({ flat, onClose }: { flat: boolean; onClose: () => void }) {
  const moving: [string, string][] = flat
    ? [["Move", "Drag, or arrow keys"]]
    : [
        ["Turn", "Drag, or arrow keys"],
        ["Move", "Right-drag, or Shift with drag or arrows"],
        ["Roll", "Alt-drag, or Q and E"],
      ];
  return (
    <Dialog title="Controls" onClose={onClose}>
      <Facts
        rows={[
          ...moving,
          ["Zoom", "Scroll, pinch, or + and −"],
          ["Reset the view", "0"],
          ["Mark a point", "Click, or Enter"],
          ["Clear the mark", "Click the background"],
        ]}
      />
      <p class="muted">Tab to a pane to use the keys. They act on the point under the cross at its centre.</p>
    </Dialog>
  );
}
