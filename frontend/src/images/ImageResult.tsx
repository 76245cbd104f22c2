import { useQuery } from "@tanstack/preact-query";
import { useMemo, useState } from "preact/hooks";
import { type Texture, Vector2 } from "three";
import type { Arrays } from "../api/arrays";
import { jobs } from "../api/client";
import type { Summary } from "../api/types";
import { Segments, Slider, Toggle } from "../ui/fields";
import { Placeholder } from "../ui/Placeholder";
import { confidenceField, type Field, fieldColours } from "../viewer/colours";
import { countLinks, drawLinks, keptLinks, probeLinks } from "../viewer/links";
import { both, type Pane, type Scene, SIDE_KEYS, SIDE_NAMES, SIDES, type Side, SOURCE, TARGET } from "../viewer/scene";
import { Viewer } from "../viewer/Viewer";
import { Panels } from "../workspace/Panels";
import { type ResultProps, useWorkspace } from "../workspace/useWorkspace";
import { cameraFor, inPlane, inverseHomography, loadPhoto, photoLayer, type Size } from "./photo";

const VIEWS = { confidence: "Confidence", residual: "Residual", error: "Error" };
const LAYOUTS = { apart: "Side by side", overlaid: "Warped overlay" };
const MODELS = { homography: "Homography, source to target", fundamental: "Fundamental matrix" };

function preparePhotos(arrays: Arrays, summary: Summary, photos: Texture[]) {
  const sizes = both((side) => summary[`${SIDE_KEYS[side]}_size`] as Size);
  const index = arrays.get("index", "I32");
  const residuals = arrays.get("residual", "F32");
  const largest = residuals.reduce((most, value) => Math.max(most, value || 0), 1);
  const seen = new Vector2().fromArray(arrays.get("matched_points", "F32"), 2 * index.findIndex((row) => row >= 0));
  const toSource = summary.model === "homography" && summary.matrix && inverseHomography(summary.matrix, seen);
  return {
    index,
    points: both((side) => inPlane(arrays.get(`${SIDE_KEYS[side]}_points`, "F32"))),
    cameras: both((side) => cameraFor(sizes[side])),
    layers: both((side) => photoLayer(photos[side], sizes[side])),
    warped: toSource ? photoLayer(photos[SOURCE], sizes[SOURCE], sizes[TARGET], toSource) : undefined,
    confidence: confidenceField(arrays.get("confidence", "F32"), index),
    residual: { name: "residual", unit: "px", maximum: Math.ceil(largest), values: residuals } satisfies Field,
  };
}

export default function ImageResult(props: ResultProps) {
  const { id } = props.job;
  const { data, failureReason } = useQuery({
    queryKey: ["photos", id],
    queryFn: () => Promise.all(SIDE_KEYS.map((side) => loadPhoto(jobs.previewUrl(id, side)))),
    staleTime: "static",
  });
  return data ? (
    <Photos {...props} photos={data} />
  ) : (
    <Placeholder error={failureReason}>Loading the photos</Placeholder>
  );
}

function Photos({ job, arrays, photos }: ResultProps & { photos: Texture[] }) {
  const pair = useMemo(() => preparePhotos(arrays, job.summary, photos), [arrays, photos]);
  const workspace = useWorkspace<keyof typeof VIEWS>(job, "confidence");
  const { view, openView, scoring } = workspace;
  const [layout, setLayout] = useState<keyof typeof LAYOUTS>("apart");
  const [least, setLeast] = useState(0);
  const [opacity, setOpacity] = useState(0.5);
  const [showsLines, setShowsLines] = useState(true);
  const { index, points, cameras, layers, warped, confidence, residual } = pair;
  const field = { confidence, residual, error: scoring.field ?? confidence }[view];
  const overlay = layout === "overlaid" ? warped : undefined;

  const links = useMemo(() => keptLinks(points, SIDES, index, (row) => confidence.values[row] >= least), [pair, least]);
  const panes = useMemo((): Pane[] => {
    const plain = (side: Side) => ({
      title: SIDE_NAMES[side],
      caption: job[SIDE_KEYS[side]],
      camera: cameras[side],
      layers: [() => layers[side]()],
    });
    if (!overlay) return SIDES.map(plain);
    const caption = `${job.source} on ${job.target}`;
    return [{ ...plain(TARGET), title: "Overlay", caption, layers: [() => layers[TARGET](), () => overlay(opacity)] }];
  }, [pair, overlay, opacity]);
  const scene = useMemo((): Scene => {
    if (overlay) return { panes };
    const colours = fieldColours(field);
    const name = (side: Side, row: number) =>
      `${SIDE_NAMES[side]} (${points[side][3 * row].toFixed(1)}, ${(-points[side][3 * row + 1]).toFixed(1)})`;
    return {
      panes,
      subject: links,
      probe: probeLinks(links, { name, fields: [...new Set([confidence, residual, field])], onlyMatched: true }),
      annotate: (sketch) => drawLinks(sketch, links, colours, { lines: showsLines, ends: true }),
    };
  }, [panes, links, field, showsLines]);

  return (
    <div class="workspace">
      <Viewer
        scene={scene}
        provenance={arrays.texts.provenance}
        hint={overlay ? "The source, warped by the homography." : countLinks(links, job.summary.matched)}
        field={overlay ? undefined : field}
        toolbar={
          <>
            {warped && <Segments label="Layout" choices={LAYOUTS} value={layout} onChange={setLayout} />}
            {!overlay && <Segments label="View" choices={VIEWS} value={view} onChange={openView} />}
          </>
        }
      >
        {overlay ? (
          <Slider label="Opacity of the source" value={opacity} onChange={setOpacity} />
        ) : (
          <>
            <Slider label="Minimum confidence" value={least} onChange={setLeast} />
            <Toggle label="Lines" value={showsLines} onChange={setShowsLines} />
          </>
        )}
      </Viewer>
      <Panels job={job} workspace={workspace} details={<Model summary={job.summary} />} />
    </div>
  );
}

function Model({ summary: { model, matrix } }: { summary: Summary }) {
  if (!model || !matrix) return null;
  return (
    <figure class="matrix">
      <figcaption>{MODELS[model]}</figcaption>
      <pre>{matrix.map((row) => row.map((value) => value.toExponential(4).padStart(11)).join(" ")).join("\n")}</pre>
    </figure>
  );
}
