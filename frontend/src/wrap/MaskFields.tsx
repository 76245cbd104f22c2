import { X } from "lucide-preact";
import { jobs } from "../api/client";
import type { Job } from "../api/types";
import { useAction } from "../api/useAction";
import { IconButton } from "../ui/buttons";
import { FileDrop } from "../ui/FileDrop";
import { Select } from "../ui/fields";
import { Problem } from "../ui/Notice";
import { Disclosure } from "../ui/Section";
import { capitalised, formatCount } from "../ui/text";
import { SIDE_KEYS, SIDE_NAMES, type Side } from "../viewer/scene";
import { countVertices, isPainted } from "./masks";
import type { Masks } from "./useMasks";

interface Props {
  job: Job;
  side: Side;
  masks: Masks;
  onChange: (mask: string[]) => void;
}

/** One shape's mask: by group, material or connected part, or from a file. What is painted is listed with them. */
export function MaskFields({ job, side, masks, onChange }: Props) {
  const [mask, regions, shape] = [masks.chosen[side], masks.regions[side], SIDE_KEYS[side]];
  const action = useAction();
  const add = (selectors: string[]) => onChange([...new Set([...mask, ...selectors])]);
  const nameOf = (selector: string) =>
    isPainted(selector) ? "Chosen vertices" : capitalised(selector.replace(":", " "));
  const describe = (selector: string) => `${nameOf(selector)} (${formatCount(countVertices(selector, regions))})`;
  const offered = Object.keys(regions).filter((selector) => !mask.includes(selector));
  return (
    <Disclosure title={`${SIDE_NAMES[side]} mask`} open={mask.length > 0 || undefined}>
      <ul class="pins" aria-label={`Left out of the ${shape}`}>
        {mask.map((selector, place) => (
          <li key={place} class="spread">
            {describe(selector)}
            <IconButton
              label={`Unmask ${nameOf(selector)}`}
              icon={X}
              onClick={() => onChange(mask.toSpliced(place, 1))}
            />
          </li>
        ))}
      </ul>
      {offered.length > 0 && (
        <Select
          label={`Region of the ${shape}`}
          choices={{
            "": "Choose one to leave out",
            ...Object.fromEntries(offered.map((each) => [each, describe(each)])),
          }}
          value=""
          onChange={(selector) => add([selector])}
        />
      )}
      <FileDrop
        label={`Mask file of the ${shape}`}
        hint="Vertex numbers, or a 0 or 1 for each"
        files={[]}
        onFiles={([file]) =>
          action.run(async (watch) => add((await jobs.readMask(job.id, { file, side: shape }, watch)).mask))
        }
      />
      <Problem error={action.error} />
    </Disclosure>
  );
}
