import { useMemo, useState } from "preact/hooks";
import type { Match } from "../api/types";
import { afterPick, type Pinning } from "../correct/pins";
import { Segments, Toggle } from "../ui/fields";
import { type Probe, type Scene, SIDES, SOURCE } from "../viewer/scene";
import { Viewer } from "../viewer/Viewer";
import type { useWorkspace } from "../workspace/useWorkspace";
import { drawGraphs, drawLandmarks, drawPins, probeNodes, probeVertices } from "./marks";
import { type MeshView, paintsFor } from "./paints";
import { type Pair, paneOf } from "./pair";
import { offers, useModel } from "./useExport";

const HINTS: Record<MeshView, string> = {
  map: "Places that match have the same colour; grey has no match. Point at one shape to see where it lands, and click to keep the mark.",
  checker: "The target’s pattern is carried through the map. Torn or smeared checks show where it is rough.",
  confidence: "How sure the matcher is of each vertex. Grey has no match.",
  error: "The error of each source vertex. Grey is not scored.",
  coarse: "The shape graphs that the network matched. Nodes that match have the same colour.",
  colours: "One file’s vertex colours, carried to the other.",
  textures: "Each file with its own textures.",
};
const PINNING_HINT = "Click to place a pin, and drag to turn the shapes. With the keyboard, Enter pins the centre.";

interface Props {
  job: Match;
  pair: Pair;
  /** Grows as the pickers learn what is hidden, so that the marks are drawn again. */
  readyPickers: number;
  workspace: ReturnType<typeof useWorkspace<MeshView>>;
  landmarkNames?: string[];
  pinning: Pinning;
  onPinning: (pinning: Pinning) => void;
}

/** Both shapes as they are, coloured by the map. */
export function MapViewer({ job, pair, readyPickers, workspace, landmarkNames, pinning, onPinning }: Props) {
  const { shapes } = pair;
  const { tab, view, openView, scoring } = workspace;
  const [showsLandmarks, setShowsLandmarks] = useState(true);
  const [isCoarse, isTextured] = [view === "coarse", view === "textures"];
  const errors = view === "error" ? scoring.field : undefined;
  const isPinning = tab === "correct" && !isCoarse;
  const landmarks = isCoarse ? undefined : landmarkNames;
  const models = [useModel(job, "source-glb", isTextured), useModel(job, "target-glb", isTextured)];

  const panes = useMemo(() => {
    const paints = paintsFor(view, shapes, errors);
    return SIDES.map((side) => {
      const { placement, surface } = shapes[side];
      const model = isTextured ? models[side].data : undefined;
      return paneOf(pair, side, (lens) => model?.seenThrough(lens, placement) ?? surface.styled(paints[side]));
    });
  }, [view, pair, errors, ...models.map(({ data }) => data)]);
  const scene = useMemo(
    (): Scene => ({
      panes,
      subject: isCoarse,
      probe: isCoarse ? probeNodes(shapes) : probeVertices(shapes, errors),
      annotate(sketch) {
        if (isCoarse) drawGraphs(sketch, shapes);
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
    colours: shapes.some(({ ownColours }) => ownColours) ? "Colours" : "",
    textures: offers(job, "source-glb") || offers(job, "target-glb") ? "Textures" : "",
  };
  const pick = ({ side, row }: Probe) => onPinning(afterPick(pinning, side, row));
  return (
    <Viewer
      scene={scene}
      provenance={pair.provenance}
      hint={isPinning ? PINNING_HINT : HINTS[view]}
      field={view === "confidence" ? shapes[SOURCE].confidence : errors}
      onPick={isPinning ? pick : undefined}
      status={models.map(({ status }) => status)}
      toolbar={<Segments<MeshView> label="View" choices={views} value={view} onChange={openView} />}
    >
      {landmarks && <Toggle label="Landmarks" value={showsLandmarks} onChange={setShowsLandmarks} />}
    </Viewer>
  );
}
