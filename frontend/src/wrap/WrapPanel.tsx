import { Brush } from "lucide-preact";
import { useState } from "preact/hooks";
import { useService } from "../api/queries";
import type { Match, Options } from "../api/types";
import { Downloads } from "../jobs/Downloads";
import { useRerun } from "../jobs/useRerun";
import { offers, useModel } from "../meshes/useExport";
import { OptionFields } from "../options/OptionFields";
import { Button } from "../ui/buttons";
import { Facts } from "../ui/Facts";
import { Select, Toggle } from "../ui/fields";
import { Notes, Notice, Problem } from "../ui/Notice";
import { Disclosure, Section } from "../ui/Section";
import { Form, Submit } from "../ui/Submit";
import { formatFigure, formatSmallShare } from "../ui/text";
import { SIDES } from "../viewer/scene";
import { MaskFields } from "./MaskFields";
import type { Masks } from "./useMasks";
import type { Wrap } from "./useWrap";
import type { WrapView } from "./WrapViewer";

const FIELDS = ["stiffness", "inner_parts"];
const WRAP_OPTIONS = [...FIELDS, "source_mask", "target_mask"];
const WRAP_FORMATS = /^(morphed|fitted|textures|rigged)/;
const TEXTURE_SIZES = Object.fromEntries([1024, 2048, 4096, 8192].map((size) => [size, `${size} × ${size}`]));

interface Props {
  job: Match;
  wrap?: Wrap;
  draft: Options;
  masks: Masks;
  onChange: (changes: Options) => void;
  onView: (view: WrapView) => void;
}

export function WrapPanel(props: Props) {
  const { notes } = useModel(props.job, "fitted-glb", false); // once the viewer has asked for it
  return (
    <>
      {props.wrap && <Fit {...props.wrap.figures} notes={notes} />}
      {!props.job.atlas && <Adjust {...props} />}
      <Exports job={props.job} />
    </>
  );
}

function Fit({ folded_share, mean_distance, gap_share, warning, notes }: Wrap["figures"] & { notes: string[] }) {
  return (
    <Section title="Fit">
      {warning && <Notice tone="warning">{warning}</Notice>}
      <Facts
        large
        rows={[
          ["Folded", formatSmallShare(folded_share)],
          ["Mean distance", formatFigure(mean_distance)],
          ["Gaps", formatSmallShare(gap_share)],
        ]}
      />
      <small>The distance is from the target, in its units. Gaps are where the two surfaces stay apart.</small>
      <Notes notes={notes} />
    </Section>
  );
}

function Adjust({ job, draft, masks, onChange, onView }: Props) {
  const { action, rerun } = useRerun(job, "wrap");
  const described = useService().options.filter(({ name }) => WRAP_OPTIONS.includes(name));
  const among = (options: Options) =>
    Object.fromEntries(described.map((each) => [each.name, options[each.name] ?? each.default]));
  const isUnchanged = JSON.stringify(among(draft)) === JSON.stringify(among(job.options));
  return (
    <Section title="Adjust">
      <Form onSubmit={() => rerun({ ...among(draft), wrap: true })}>
        <Disclosure title="Stiffness and inner parts">
          <OptionFields kinds={["meshes"]} only={FIELDS} values={among(draft)} onChange={onChange} />
        </Disclosure>
        {SIDES.map((side) => (
          <MaskFields
            key={side}
            {...{ job, side, masks }}
            onChange={(mask) => {
              masks.choose(side, mask);
              onView("masks");
            }}
          />
        ))}
        <Problem error={masks.error} />
        <div class="row">
          <Button icon={Brush} onClick={() => onView("masks")}>
            Paint a mask
          </Button>
        </div>
        {!isUnchanged && (
          <div class="stack pinned">
            <small>These changes are not yet in the wrap or its downloads.</small>
            <Submit action={action}>Wrap again</Submit>
          </div>
        )}
      </Form>
    </Section>
  );
}

function Exports({ job }: { job: Match }) {
  const [size, setSize] = useState("2048");
  const [bake, setBake] = useState(true);
  const downloads = job.downloads.filter(({ format }) => WRAP_FORMATS.test(format));
  return (
    <Section title="Download the wrap">
      <Downloads match={job.id} downloads={downloads} settings={{ texture_size: Number(size), bake }} />
      {offers(job, "textures") ? (
        <>
          <Select label="Size of baked textures" choices={TEXTURE_SIZES} value={size} onChange={setSize} />
          <Toggle label="Put the baked textures in the GLB" value={bake} onChange={setBake} />
        </>
      ) : (
        <small>Nothing can be baked: that needs a source with UVs, and a target with faces or colours.</small>
      )}
    </Section>
  );
}
