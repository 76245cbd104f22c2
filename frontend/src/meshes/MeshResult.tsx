import { useEffect, useMemo, useState } from "preact/hooks";
import type { Pin } from "../api/types";
import { CorrectPanel } from "../correct/CorrectPanel";
import type { Pinning } from "../correct/pins";
import { useDraft } from "../jobs/draft";
import { TARGET } from "../viewer/scene";
import { Panels } from "../workspace/Panels";
import { type ResultProps, useWorkspace } from "../workspace/useWorkspace";
import { useMasks } from "../wrap/useMasks";
import { useWrap } from "../wrap/useWrap";
import { WrapPanel } from "../wrap/WrapPanel";
import { type WrapView, WrapViewer } from "../wrap/WrapViewer";
import { MapViewer } from "./MapViewer";
import type { MeshView } from "./paints";
import { preparePair } from "./pair";

export default function MeshResult({ job, arrays, landmarkNames }: ResultProps) {
  const [readyPickers, setReadyPickers] = useState(0);
  const pair = useMemo(() => preparePair(job, arrays, () => setReadyPickers((count) => count + 1)), [arrays]);
  useEffect(() => () => pair.shapes.map(({ picker }) => picker.dispose()), [pair]);
  const workspace = useWorkspace<MeshView>(job, "map", (_, view) => (view === "coarse" ? "map" : view));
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

  const isWrapping = workspace.tab === "wrap";
  const [wrapView, setWrapView] = useState<WrapView>("shape");
  const wrap = useWrap(job, pair, isWrapping);
  const masks = useMasks(job, draft, change, isWrapping);
  return (
    <div class="workspace">
      {isWrapping ? (
        <WrapViewer {...{ job, pair, wrap, masks }} view={wrapView} onView={setWrapView} />
      ) : (
        <MapViewer {...{ job, pair, readyPickers, workspace, landmarkNames, pinning }} onPinning={setPinning} />
      )}
      <Panels
        job={job}
        workspace={workspace}
        correction={
          <CorrectPanel job={job} isMirrored={pair.shapes[TARGET].mirrored} pinning={pinning} onChange={setPinning} />
        }
        wrap={<WrapPanel {...{ job, draft, masks }} wrap={wrap.data} onChange={change} onView={setWrapView} />}
      />
    </div>
  );
}
