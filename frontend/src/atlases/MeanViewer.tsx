import { range } from "d3-array";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Vector3 } from "three";
import { drawMarkers, LANDMARK_COLOUR } from "../meshes/marks";
import { Picker } from "../meshes/picker";
import { Surface } from "../meshes/surface";
import { Toggle } from "../ui/fields";
import { Camera } from "../viewer/camera";
import { type Field, fieldColours } from "../viewer/colours";
import { boundsOf } from "../viewer/framing";
import type { Scene } from "../viewer/scene";
import { Viewer } from "../viewer/Viewer";
import type { Statistics } from "./useStatistics";

const BONE_COLOUR = [226, 208, 172];
const ROOM = 0.05; // for the modes, round a mean whose diagonal is 2

interface Props {
  statistics: Statistics;
  /** The mean's vertices, moved. */
  shape: Float32Array;
  caption: string;
  field?: Field;
  hint: string;
  provenance: string;
  toolbar: ComponentChildren;
  children: ComponentChildren;
}

export function MeanViewer({ statistics, shape, caption, field, children, ...viewer }: Props) {
  const { mean, faces, landmark_labels: labels } = statistics;
  const [showsLandmarks, setShowsLandmarks] = useState(false);
  const [readyPickers, setReadyPickers] = useState(0);
  const { surface, picker, camera, anchors } = useMemo(
    () => ({
      surface: new Surface(mean, faces),
      picker: new Picker(mean, faces, () => setReadyPickers((count) => count + 1)),
      camera: new Camera(boundsOf(mean).expandByScalar(ROOM), false),
      anchors: nearestVertices(statistics.landmarks, mean),
    }),
    [statistics],
  );
  useEffect(() => () => picker.dispose(), [picker]);
  const colours = useMemo(
    () => (field ? fieldColours(field) : Uint8Array.from(mean, (_, at) => BONE_COLOUR[at % 3])),
    [field, mean],
  );
  const scene = useMemo((): Scene => {
    const landmarks = statistics.landmarks.map((value, at) => {
      const ofAnchor = 3 * anchors[Math.floor(at / 3)] + (at % 3);
      return value + shape[ofAnchor] - mean[ofAnchor];
    });
    return {
      panes: [{ title: "Mean", caption, camera, layers: [() => surface.styled({ colours }, shape, 1)] }],
      annotate(sketch) {
        if (!showsLandmarks) return;
        const markers = labels.map((name, row) => ({
          name,
          spot: sketch.locate(0, landmarks, row),
          hidden: picker.hides(sketch.projections[0], statistics.landmarks, row),
        }));
        drawMarkers(sketch, markers, LANDMARK_COLOUR);
      },
    };
  }, [surface, colours, shape, caption, showsLandmarks, readyPickers]);
  return (
    <Viewer {...viewer} scene={scene} field={field} figureName="mean-shape">
      {children}
      {labels.length > 0 && <Toggle label="Landmarks" value={showsLandmarks} onChange={setShowsLandmarks} />}
    </Viewer>
  );
}

/** A landmark moves with its nearest vertex. */
function nearestVertices(places: Float32Array, points: Float32Array): number[] {
  const [place, point] = [new Vector3(), new Vector3()];
  return range(places.length / 3).map((row) => {
    place.fromArray(places, 3 * row);
    let [best, least] = [0, Number.POSITIVE_INFINITY];
    for (let at = 0; at < points.length; at += 3) {
      const gap = point.fromArray(points, at).distanceToSquared(place);
      if (gap < least) [best, least] = [at / 3, gap];
    }
    return best;
  });
}
