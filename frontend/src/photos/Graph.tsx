import { max } from "d3-array";
import { Scan, ZoomIn, ZoomOut } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { photoSets } from "../api/client";
import { isOpen, type PhotoSet } from "../api/types";
import { IconButton } from "../ui/buttons";
import { Problem } from "../ui/Notice";
import { pairAddress } from "../ui/navigation";
import { formatCount } from "../ui/text";
import { useSize } from "../ui/useSize";
import { type Edge, type Layout, PHOTO_WIDTH } from "./layout";
import { useLayout } from "./useLayout";

const PHOTO_HEIGHT = 0.75 * PHOTO_WIDTH;
const LEAST_PHOTO_PIXELS = 24; // a smaller one shows nothing, and is not worth fetching
const MOST_PHOTO_PIXELS = 120;
const MOST_DRAWN_PAIRS = 70;
const ZOOM_STEP = 1.6;
const NO_LAYOUT: Layout = { pairs: [], strongest: [], places: new Map(), box: [0, 0, 1, 1] };

interface Props {
  set: PhotoSet;
  chosen?: number;
  onChoose: (row: number) => void;
}

/** The photos, joined by their verified pairs. A wider line has more inliers. */
export function Graph({ set, chosen, onChoose }: Props) {
  const { id, rows } = set;
  const [frame, size] = useSize<HTMLDivElement>();
  const [zoom, setZoom] = useState(1);
  const [readout, setReadout] = useState<string>();
  const { data: layout = NO_LAYOUT, isFetching, error } = useLayout(set);
  const { pairs, strongest, places, box } = layout;

  const scroller = useRef<HTMLDivElement>(null);
  const centre = useRef([0.5, 0.5]);
  function magnify(to: number) {
    const view = scroller.current as HTMLElement;
    centre.current = [
      (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth,
      (view.scrollTop + view.clientHeight / 2) / view.scrollHeight,
    ];
    setZoom(Math.max(to, 1));
  }
  useLayoutEffect(() => {
    const view = scroller.current as HTMLElement;
    const [x, y] = centre.current;
    view.scrollTo(x * view.scrollWidth - view.clientWidth / 2, y * view.scrollHeight - view.clientHeight / 2);
  }, [zoom]);

  const names = new Map(rows.map(({ row, name }) => [row, name]));
  const apart = new Set(rows.filter(({ group }) => group).map(({ row }) => row));
  const isChosen = ({ source, target }: Edge) => source === chosen || target === chosen;
  const isThinned = pairs.length > MOST_DRAWN_PAIRS;
  const drawn = [...(isThinned ? strongest : pairs).filter((pair) => !isChosen(pair)), ...pairs.filter(isChosen)];
  const most = max(pairs, ({ inliers }) => inliers) ?? 1;
  const fit = size && Math.min(size.width / box[2], size.height / box[3], MOST_PHOTO_PIXELS / PHOTO_WIDTH);
  const scale = zoom * (fit ?? 0);
  const telling = (text: string) => ({
    onPointerEnter: () => setReadout(text),
    onPointerLeave: () => setReadout(undefined),
  });
  const hint = `Click a line to open that pair, or a photo to see all its pairs. A wider line has more inliers.${isThinned ? " Only each photo’s strongest are drawn." : ""}`;
  return (
    <section class="viewer card" aria-label="Graph">
      <div class="viewer-bar">
        <h2>Verified pairs</h2>
        <div class="viewer-tools">
          <IconButton label="Zoom in" icon={ZoomIn} onClick={() => magnify(zoom * ZOOM_STEP)} />
          <IconButton label="Zoom out" icon={ZoomOut} onClick={() => magnify(zoom / ZOOM_STEP)} />
          <IconButton label="Reset the view" icon={Scan} onClick={() => magnify(1)} />
        </div>
      </div>
      <div class="stage" ref={frame}>
        <div class="graph" ref={scroller}>
          {pairs.length ? (
            <svg
              width={Math.floor(scale * box[2])}
              height={Math.floor(scale * box[3])}
              viewBox={box.join(" ")}
              aria-label="Graph of the photos"
            >
              {drawn.map((pair) => {
                const { source, target, inliers } = pair;
                const path = `M${[source, target].map((row) => `${places.get(row)?.x} ${places.get(row)?.y}`).join("L")}`;
                const text = `${names.get(source)} and ${names.get(target)}: ${formatCount(inliers, "inlier")}`;
                return (
                  <a
                    key={`${source} ${target}`}
                    href={pairAddress(id, source, target)}
                    aria-label={text}
                    tabindex={-1}
                    data-chosen={isChosen(pair)}
                    {...telling(text)}
                  >
                    <path d={path} class="reach" />
                    <path d={path} stroke-width={0.5 + 3.5 * Math.sqrt(inliers / most)} />
                  </a>
                );
              })}
              {[...places.values()].map(({ photo, x, y }) => {
                const place = {
                  x: x - PHOTO_WIDTH / 2,
                  y: y - PHOTO_HEIGHT / 2,
                  width: PHOTO_WIDTH,
                  height: PHOTO_HEIGHT,
                };
                return (
                  // biome-ignore lint/a11y/noStaticElementInteractions: the list beside it does the same by keyboard
                  <g
                    key={photo}
                    data-chosen={photo === chosen}
                    data-apart={apart.has(photo)}
                    onClick={() => onChoose(photo)}
                    {...telling(names.get(photo) as string)}
                  >
                    <title>{names.get(photo)}</title>
                    <rect {...place} />
                    {scale * PHOTO_WIDTH >= LEAST_PHOTO_PIXELS && (
                      <image {...place} href={photoSets.previewUrl(id, photo)} preserveAspectRatio="xMidYMid slice" />
                    )}
                  </g>
                );
              })}
            </svg>
          ) : (
            <p class="empty">
              {isOpen(set)
                ? "Pairs appear here as they are verified."
                : isFetching
                  ? "Drawing…"
                  : !error && "No pair was verified."}
            </p>
          )}
        </div>
        <Problem error={error} />
      </div>
      <div class="viewer-foot">
        <output class={readout ? "readout" : "readout muted"} aria-label="Under the pointer">
          {readout ?? hint}
        </output>
      </div>
    </section>
  );
}
