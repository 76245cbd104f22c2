import { useMemo, useRef, useState } from "preact/hooks";
import { Object3D } from "three";
import type { Match } from "../api/types";
import { type Pair, paneOf } from "../meshes/pair";
import { offers, useModel } from "../meshes/useExport";
import { Select, Slider, Toggle } from "../ui/fields";
import { plainColours } from "../viewer/colours";
import { type Scene, TARGET } from "../viewer/scene";
import type { Showing } from "./WrapViewer";

const HINT = "The fitted GLB as it downloads, with smaller textures, beside the target.";

/** The fitted GLB beside the target, which can wear the source's rig too. */
export function useFitted(job: Match, pair: Pair, isWanted: boolean): Showing {
  const [clip, setClip] = useState(0);
  const [isPlaying, setIsPlaying] = useState(() => !matchMedia("(prefers-reduced-motion)").matches);
  const [blendShape, setBlendShape] = useState("");
  const [weight, setWeight] = useState(1);
  const [isRigged, setIsRigged] = useState(false);
  const fitted = useModel(job, "fitted-glb", isWanted);
  const plain = useModel(job, "target-glb", isWanted);
  const rigged = useModel(job, "rigged-glb", isWanted && isRigged);
  const { clips = [], blendShapes = [] } = fitted.data ?? {};
  const isMoving = isPlaying && clip in clips;
  const seconds = useRef(0);

  const scene = useMemo((): Scene => {
    const { placement, surface, ownColours, index } = pair.shapes[TARGET];
    const colours = ownColours ?? plainColours(index.length);
    const start = performance.now() / 1000 - seconds.current;
    const pose = () => {
      if (isMoving) seconds.current = performance.now() / 1000 - start;
      return { clip, seconds: seconds.current, blendShape, weight };
    };
    const ofFitted = paneOf(
      pair,
      TARGET,
      (lens) => fitted.data?.seenThrough(lens, placement, pose()) ?? new Object3D(),
    );
    const ofTarget = paneOf(
      pair,
      TARGET,
      (lens) =>
        (isRigged ? rigged.data?.seenThrough(lens, placement, pose()) : undefined) ??
        plain.data?.seenThrough(lens, placement) ??
        surface.styled({ colours }),
    );
    return { panes: [{ ...ofFitted, title: "Fitted", caption: job.source }, ofTarget], isMoving };
  }, [pair, fitted.data, plain.data, rigged.data, isRigged, clip, isMoving, blendShape, weight]);

  const clipNames = new Map([["-1", "Rest pose"], ...clips.map((name, place) => [String(place), name] as const)]);
  const settings = (
    <>
      {clips.length > 0 && (
        <>
          <Select
            label="Animation"
            choices={Object.fromEntries(clipNames)}
            value={String(clip)}
            onChange={(place) => setClip(Number(place))}
          />
          <Toggle label="Play" value={isPlaying} onChange={setIsPlaying} />
        </>
      )}
      {blendShapes.length > 0 && (
        <Select
          label="Blend shape"
          choices={{ "": "None", ...Object.fromEntries(blendShapes.map((name) => [name, name])) }}
          value={blendShape}
          onChange={setBlendShape}
        />
      )}
      {blendShape && <Slider label="Weight" value={weight} onChange={setWeight} />}
      {offers(job, "rigged-glb") && <Toggle label="Rig the target too" value={isRigged} onChange={setIsRigged} />}
    </>
  );
  return {
    scene,
    hint: HINT,
    status: [fitted.status, plain.status, rigged.status],
    settings,
  };
}
