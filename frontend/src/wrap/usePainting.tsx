import { useMemo, useRef, useState } from "preact/hooks";
import { type Pair, paneOf } from "../meshes/pair";
import { Segments, Slider } from "../ui/fields";
import { plainColours } from "../viewer/colours";
import { both, type Scene, SIDE_NAMES, SIDES, type Side } from "../viewer/scene";
import { dab, flagsOf, maskOf } from "./masks";
import type { Masks } from "./useMasks";
import type { Showing } from "./WrapViewer";

const TOOLS = { paint: "Paint", erase: "Erase" };
const MASK_COLOUR = [249, 115, 22];
const [LEAST_RADIUS_PIXELS, MOST_RADIUS_PIXELS] = [4, 80];
const HINT =
  "Drag on a shape to mask it, and beside it to turn. Orange on the source only follows; on the target it attracts nothing.";

/** Both shapes with their masks, and a brush. A stroke changes the flags in place, and the mask when it ends. */
export function usePainting(pair: Pair, { chosen, regions, choose }: Masks): Showing {
  const { shapes } = pair;
  const [tool, setTool] = useState<keyof typeof TOOLS>("paint");
  const [size, setSize] = useState(0.25);
  const [dabs, setDabs] = useState(0);
  const stroked = useRef<Side | null>(null);
  const radius = LEAST_RADIUS_PIXELS + size * (MOST_RADIUS_PIXELS - LEAST_RADIUS_PIXELS);
  const flags = useMemo(
    () => both((side) => flagsOf(chosen[side], regions[side], shapes[side].index.length)),
    [pair, ...chosen, ...regions],
  );

  const panes = useMemo(
    () =>
      SIDES.map((side) => {
        let colours: Uint8Array | undefined; // made when it is first drawn, since dabs can outrun the frames
        return paneOf(pair, side, () => {
          colours ??= maskColours(flags[side]);
          return shapes[side].surface.styled({ colours });
        });
      }),
    [flags, dabs],
  );
  const scene: Scene = {
    panes,
    probe(side, projection, x, y) {
      const { picker, points } = shapes[side];
      const row = picker.vertexAt(projection, x, y);
      const text = `${SIDE_NAMES[side]} vertex ${row}${flags[side][row] ? " is masked" : ""}`;
      return row < 0
        ? null
        : { side, row, text, draw: (sketch) => sketch.outline(sketch.locate(side, points, row), radius) };
    },
    brush: {
      dab({ side, row }, pixelsPerUnit) {
        dab(flags[side], shapes[side].points, row, radius / pixelsPerUnit, tool === "paint" ? 1 : 0);
        stroked.current = side;
        setDabs((count) => count + 1);
      },
      lift() {
        const side = stroked.current as Side;
        choose(side, maskOf(flags[side], chosen[side], regions[side]));
      },
    },
  };
  const settings = (
    <>
      <Segments label="Tool" choices={TOOLS} value={tool} onChange={setTool} />
      <Slider label="Brush" value={size} onChange={setSize} />
    </>
  );
  return { scene, hint: HINT, settings };
}

function maskColours(flags: Uint8Array): Uint8Array {
  const colours = plainColours(flags.length);
  for (let vertex = 0; vertex < flags.length; vertex++) if (flags[vertex]) colours.set(MASK_COLOUR, 3 * vertex);
  return colours;
}
