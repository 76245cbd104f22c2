import { Box, Camera, ChartScatter, Images, type LucideIcon, Shirt, Waypoints } from "lucide-preact";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { atlases, jobs, photoSets } from "../api/client";
import type { Example } from "../api/types";
import { useAction } from "../api/useAction";
import { Spinner } from "../ui/buttons";
import { Problem } from "../ui/Notice";
import { atlasAddress, jobAddress, photoSetAddress } from "../ui/navigation";
import { Section } from "../ui/Section";

const pair = (kind: Example, tab?: string) => () => jobs.example(kind).then(({ id }) => jobAddress(id, tab));

/** `start` gives the address of what it started. */
const EXAMPLES: { title: string; icon: LucideIcon; text: string; start: () => Promise<string> }[] = [
  { title: "Meshes", icon: Box, text: "A trotting wolf and a galloping horse", start: pair("meshes") },
  { title: "Wrap", icon: Shirt, text: "A rigged wolf, fitted to a zebra", start: pair("wrap", "wrap") },
  {
    title: "Atlas",
    icon: ChartScatter,
    text: "Molars of two species, left and right",
    start: () => atlases.example().then(({ id }) => atlasAddress(id)),
  },
  { title: "Point sets", icon: Waypoints, text: "A leaf, and a bent and cluttered copy", start: pair("points") },
  { title: "Images", icon: Images, text: "A town map, from above and aslant", start: pair("images") },
  {
    title: "Photo set",
    icon: Camera,
    text: "One scene, from many sides",
    start: () => photoSets.example().then(({ id }) => photoSetAddress(id)),
  },
];

export function Examples({ only }: { only?: string }) {
  const [chosen, setChosen] = useState<string>();
  const { route } = useLocation();
  const action = useAction();

  function open(title: string, start: () => Promise<string>) {
    action.run(async ({ signal }) => {
      setChosen(title);
      const address = await start();
      if (!signal.aborted) route(address);
    });
  }

  return (
    <Section title="Try an example">
      <div class="examples">
        {EXAMPLES.filter(({ title }) => title === (only ?? title)).map(({ title, icon: Icon, text, start }) => (
          <button key={title} type="button" class="card" onClick={() => open(title, start)}>
            {action.busy && chosen === title ? <Spinner /> : <Icon />}
            <span>
              <b>{title}</b>
              <small>{text}</small>
            </span>
          </button>
        ))}
      </div>
      <Problem error={action.error} />
    </Section>
  );
}
