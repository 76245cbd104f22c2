import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Match } from "../api/types";
import { type Pair, paneOf } from "../meshes/pair";
import { offers } from "../meshes/useExport";
import { Segments, Slider } from "../ui/fields";
import { type Field, fieldColours, plainColours } from "../viewer/colours";
import { type Scene, SOURCE, TARGET } from "../viewer/scene";
import { Viewer } from "../viewer/Viewer";
import { useFitted } from "./useFitted";
import type { Masks } from "./useMasks";
import { usePainting } from "./usePainting";
import type { useWrap } from "./useWrap";

const VIEWS = { shape: "Shape", folds: "Folds", distance: "Distance", masks: "Masks", fitted: "Texture and rig" };
const FOLD_COLOUR = [220, 38, 38];
const MOST_FOLD_DOTS = 600;

export type WrapView = keyof typeof VIEWS;

/** What one view puts in the viewer. */
export interface Showing {
  scene: Scene;
  hint: string;
  field?: Field;
  status?: ComponentChildren;
  settings: ComponentChildren;
}

interface Props {
  job: Match;
  pair: Pair;
  wrap: ReturnType<typeof useWrap>;
  masks: Masks;
  view: WrapView;
  onView: (view: WrapView) => void;
}

export function WrapViewer({ job, pair, wrap, masks, view, onView }: Props) {
  const morph = useMorph(pair, wrap, view);
  const painting = usePainting(pair, masks);
  const fitted = useFitted(job, pair, view === "fitted");
  const { settings, ...showing } = view === "masks" ? painting : view === "fitted" ? fitted : morph;
  const views = {
    ...VIEWS,
    masks: job.atlas ? "" : VIEWS.masks,
    fitted: offers(job, "fitted-glb") ? VIEWS.fitted : "",
  };
  return (
    <Viewer
      {...showing}
      provenance={pair.provenance}
      toolbar={<Segments label="View" choices={views} value={view} onChange={onView} />}
    >
      {settings}
    </Viewer>
  );
}

/** The source on its way into the target's shape. */
function useMorph(pair: Pair, { data: wrap, status }: Props["wrap"], view: WrapView): Showing {
  const [source, target] = pair.shapes;
  const [share, setShare] = useState(1);
  const folded = view === "folds" ? wrap?.folded : undefined;
  const field = view === "distance" ? wrap?.distance : undefined;
  const colours = useMemo(() => {
    if (!field && !folded) return [source.mapColours, target.mapColours];
    const ofSource = field ? fieldColours(field) : plainColours(source.index.length);
    for (const vertex of folded ?? []) ofSource.set(FOLD_COLOUR, 3 * vertex);
    return [ofSource, plainColours(target.index.length)];
  }, [pair, field, folded]);
  const scene = useMemo(
    (): Scene => ({
      panes: [
        paneOf(pair, SOURCE, () => source.surface.styled({ colours: colours[SOURCE] }, wrap?.points, share)),
        paneOf(pair, TARGET, () => target.surface.styled({ colours: colours[TARGET] })),
      ],
      annotate(sketch) {
        if (!wrap || share < 1 || !folded || folded.length > MOST_FOLD_DOTS) return;
        for (const vertex of folded) sketch.speck(sketch.locate(SOURCE, wrap.points, vertex), `rgb(${FOLD_COLOUR})`);
      },
    }),
    [colours, wrap, share],
  );
  const hint = field
    ? "How far each vertex lies from the target. Grey only follows its surroundings."
    : folded
      ? folded.length
        ? "Folded faces are red. A few are also dotted, on the far side too."
        : "No face is folded."
      : "The source in the target’s shape. Move the slider to see where it came from.";
  return {
    scene,
    hint,
    field,
    status,
    settings: <Slider label="Towards the target" value={share} onChange={setShare} />,
  };
}
