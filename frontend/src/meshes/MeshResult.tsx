import { useEffect, useMemo, useState } from "preact/hooks";
import type { Pin } from "../api/types";
import { CorrectPanel } from "../correct/CorrectPanel";
import { afterPick, type Pinning } from "../correct/pins";
import { useDraft } from "../jobs/draft";
import { Segments, Slider, Toggle } from "../ui/fields";
import { type Pane, type Probe, type Scene, SIDE_KEYS, SIDE_NAMES, SIDES, SOURCE, TARGET } from "../viewer/scene";
import { Viewer } from "../viewer/Viewer";
import { Panels } from "../workspace/Panels";
import { type ResultProps, useWorkspace } from "../workspace/useWorkspace";
import { drawGraphs, drawLandmarks, drawPins, probeNodes, probeVertices } from "./marks";
import { type MeshView, paintsFor } from "./paints";
import { preparePair } from "./pair";

const HINTS: Record<MeshView, string> = {
  map: "Places that match have the same colour; grey has no match. Point at one shape to see where it lands; click to keep the mark.",
  checker: "The target’s pattern is carried through the map. Torn or smeared checks show where it is rough.",
  confidence: "How sure the matcher is of each vertex. Grey has no match.",
  error: "The error of each source vertex. Grey is not scored.",
  coarse: "The shape graphs that the network matched. Nodes that match have the same colour.",
  morph: "Move the slider to bring the source into the target’s shape.",
  colours: "One file’s vertex colours, carried to the other.",
};
const PINNING_HINT = "Click to place a pin, and drag to turn the shapes. With the keyboard, Enter pins the centre.";

function hasVerticesInPlace(view: MeshView): boolean {
  return view !== "coarse" && view !== "morph";
}

function viewFor(tab: string, current: MeshView): MeshView {
  if (tab === "transfer") return "morph";
  return hasVerticesInPlace(current) ? current : "map";
}

export default function MeshResult({ job, arrays, landmarkNames }: ResultProps) {
  const [readyPickers, setReadyPickers] = useState(0);
  const { shapes, camera } = useMemo(() => preparePair(arrays, () => setReadyPickers((count) => count + 1)), [arrays]);
  useEffect(() => () => shapes.map(({ picker }) => picker.dispose()), [shapes]);

  const workspace = useWorkspace<MeshView>(job, "map", viewFor);
  const { tab, view, openView, scoring } = workspace;
  const [draft, change] = useDraft(job);
  const [pending, setPending] = useState<Pinning["pending"]>();
  const pinning = useMemo(
    (): Pinning => ({ pins: (draft.pins as Pin[] | undefined) ?? [], pending }),
    [draft.pins, pending],
  );
  const setPinning = ({ pins, pending }: Pinning) => {
    change({ pins });
    setPending(pending);
  };
  const [morph, setMorph] = useState(0.5);
  const [showsLandmarks, setShowsLandmarks] = useState(true);
  const errors = view === "error" ? scoring.field : undefined;
  const isPinning = tab === "correct" && hasVerticesInPlace(view);
  const landmarks = hasVerticesInPlace(view) ? landmarkNames : undefined;

  const paints = useMemo(() => paintsFor(view, shapes, errors), [view, shapes, errors]);
  const panes = useMemo(
    () =>
      SIDES.map((side): Pane => {
        const share = view === "morph" && side === SOURCE ? morph : 0;
        return {
          title: SIDE_NAMES[side],
          caption: job[SIDE_KEYS[side]],
          camera,
          mirrored: shapes[side].mirrored,
          layers: [() => shapes[side].surface.styled(paints[side], share)],
        };
      }),
    [paints, morph],
  );
  const scene = useMemo(
    (): Scene => ({
      panes,
      subject: hasVerticesInPlace(view) || view,
      probe: view === "morph" ? undefined : view === "coarse" ? probeNodes(shapes) : probeVertices(shapes, errors),
      annotate(sketch) {
        if (view === "coarse") drawGraphs(sketch, shapes);
        if (landmarks && showsLandmarks) drawLandmarks(sketch, shapes, landmarks);
        if (isPinning) drawPins(sketch, shapes, pinning);
      },
    }),
    [panes, landmarks, showsLandmarks, isPinning, pinning, readyPickers],
  );

  const views = {
    map: "Map",
    checker: "Checkerboard",
    confidence: "Confidence",
    error: "Error",
    coarse: "Coarse",
    morph: "Morph",
    colours: shapes.some(({ ownColours }) => ownColours) ? "Colours" : "",
  };
  const pick = ({ side, row }: Probe) => setPinning(afterPick(pinning, side, row));
  return (
    <div class="workspace">
      <Viewer
        scene={scene}
        provenance={arrays.provenance}
        hint={isPinning ? PINNING_HINT : HINTS[view]}
        field={view === "confidence" ? shapes[SOURCE].confidence : errors}
        onPick={isPinning ? pick : undefined}
        toolbar={<Segments<MeshView> label="View" choices={views} value={view} onChange={openView} />}
      >
        {view === "morph" && <Slider label="Towards the target" value={morph} onChange={setMorph} />}
        {landmarks && <Toggle label="Landmarks" value={showsLandmarks} onChange={setShowsLandmarks} />}
      </Viewer>
      <Panels
        job={job}
        workspace={workspace}
        correction={
          <CorrectPanel job={job} isMirrored={shapes[TARGET].mirrored} pinning={pinning} onChange={setPinning} />
        }
      />
    </div>
  );
}
