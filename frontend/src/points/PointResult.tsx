import { useQuery } from "@tanstack/preact-query";
import { useMemo, useState } from "preact/hooks";
import type { Arrays } from "../api/arrays";
import { jobs } from "../api/client";
import { Segments, Slider, Toggle } from "../ui/fields";
import { Camera } from "../viewer/camera";
import { confidenceField, fieldColours, gatherColours, placeColours } from "../viewer/colours";
import { Dots, Glyph } from "../viewer/dots";
import { boundsOf, frame, inSpace, moved, similarity } from "../viewer/framing";
import { countLinks, drawLinks, keptLinks, probeLinks } from "../viewer/links";
import { both, type Pane, type Scene, SIDE_KEYS, SIDE_NAMES, SIDES, type Side, SOURCE, TARGET } from "../viewer/scene";
import { Viewer } from "../viewer/Viewer";
import { Panels } from "../workspace/Panels";
import { type ResultProps, useWorkspace } from "../workspace/useWorkspace";

const VIEWS = { map: "Map", confidence: "Confidence", error: "Error" };
const LAYOUTS = { apart: "Side by side", overlaid: "Overlaid" };

/** Both sets in one space, the target brought there by the inverse of the fitted similarity. */
function prepareSets(arrays: Arrays, dimensions: number) {
  const isFlat = dimensions === 2;
  const inFile = both((side) => inSpace(arrays.get(`${SIDE_KEYS[side]}_points`, "F32"), dimensions));
  const frames = frame(inFile[SOURCE], similarity(arrays.get("transform", "F64")), isFlat);
  const points = both((side) => moved(inFile[side], frames[side]));
  const index = arrays.get("index", "I32");
  return {
    points,
    index,
    dots: both((side) => new Dots(points[side])),
    camera: new Camera(boundsOf(points[SOURCE]).union(boundsOf(points[TARGET])), isFlat),
    confidence: confidenceField(arrays.get("confidence", "F32"), index),
    mapColours: gatherColours(placeColours(inFile[TARGET], boundsOf(inFile[TARGET]), isFlat), index),
  };
}

export default function PointResult({ job, arrays }: ResultProps) {
  const sets = useMemo(() => prepareSets(arrays, job.summary.dimensions), [arrays]);
  const { data: labels } = useQuery({
    queryKey: ["labels", job.id],
    queryFn: () => jobs.labels(job.id),
    staleTime: "static",
  });
  const workspace = useWorkspace<keyof typeof VIEWS>(job, "map");
  const { view, openView, scoring } = workspace;
  const [layout, setLayout] = useState<keyof typeof LAYOUTS>("apart");
  const [least, setLeast] = useState(0);
  const [showsLines, setShowsLines] = useState(true);
  const { points, index, dots, camera, confidence, mapColours } = sets;
  const field = { map: undefined, confidence, error: scoring.field }[view];
  const isOverlaid = layout === "overlaid";

  const links = useMemo(
    () => keptLinks(points, [0, isOverlaid ? 0 : 1], index, (row) => confidence.values[row] >= least),
    [sets, isOverlaid, least],
  );
  const colours = useMemo(() => (field ? fieldColours(field) : mapColours), [sets, field]);
  const panes = useMemo((): Pane[] => {
    const layers = both((side) => {
      const partners = links.partners[side];
      const sourceRows = side === SOURCE ? partners.map((partner, row) => (partner < 0 ? -1 : row)) : partners;
      const matched = isOverlaid && side === TARGET ? Glyph.ring : Glyph.disc;
      const glyphs = Uint8Array.from(partners, (partner) => (partner < 0 ? Glyph.cross : matched));
      const tints = gatherColours(colours, sourceRows);
      return () => dots[side].styled(tints, glyphs);
    });
    if (isOverlaid) return [{ title: "Overlaid", caption: "● source, ○ target", camera, layers: [...layers] }];
    const caption = (side: Side) => job[SIDE_KEYS[side]];
    return SIDES.map((side) => ({ title: SIDE_NAMES[side], caption: caption(side), camera, layers: [layers[side]] }));
  }, [links, colours]);
  const scene = useMemo((): Scene => {
    const name = (side: Side, row: number) => {
      const label = labels?.[SIDE_KEYS[side]]?.[row];
      return `${SIDE_NAMES[side]} point ${row}${label ? ` “${label}”` : ""}`;
    };
    const fields = field && field !== confidence ? [confidence, field] : [confidence];
    return {
      panes,
      subject: links,
      probe: probeLinks(links, { name, fields, onlyMatched: false }),
      annotate: (sketch) => showsLines && drawLinks(sketch, links, colours),
    };
  }, [panes, labels, showsLines]);

  return (
    <div class="workspace">
      <Viewer
        scene={scene}
        provenance={arrays.texts.provenance}
        hint={`${countLinks(links, job.summary.matched)} A cross marks a point with no match shown.`}
        field={field}
        toolbar={
          <>
            <Segments label="Layout" choices={LAYOUTS} value={layout} onChange={setLayout} />
            <Segments label="View" choices={VIEWS} value={view} onChange={openView} />
          </>
        }
      >
        <Slider label="Minimum confidence" value={least} onChange={setLeast} />
        <Toggle label="Lines" value={showsLines} onChange={setShowsLines} />
      </Viewer>
      <Panels job={job} workspace={workspace} />
    </div>
  );
}
