import { Box, Images, type LucideIcon, Shirt, Waypoints } from "lucide-preact";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { jobs } from "../api/client";
import type { Example } from "../api/types";
import { useAction } from "../api/useAction";
import { Spinner } from "../ui/buttons";
import { Problem } from "../ui/Notice";
import { jobAddress } from "../ui/navigation";
import { Section } from "../ui/Section";

const EXAMPLES: { kind: Example; icon: LucideIcon; title: string; text: string }[] = [
  { kind: "meshes", icon: Box, title: "Meshes", text: "A trotting wolf and a galloping horse" },
  { kind: "wrap", icon: Shirt, title: "Wrap", text: "A template, fitted to a scan" },
  { kind: "points", icon: Waypoints, title: "Point sets", text: "A leaf, and a bent and cluttered copy" },
  { kind: "images", icon: Images, title: "Images", text: "A town map, from above and aslant" },
];

export function Examples() {
  const [chosen, setChosen] = useState<Example>();
  const { route } = useLocation();
  const action = useAction();

  function start(kind: Example) {
    action.run(async ({ signal }) => {
      setChosen(kind);
      const { id } = await jobs.example(kind);
      if (!signal.aborted) route(jobAddress(id, kind === "wrap" ? kind : undefined));
    });
  }

  return (
    <Section title="Try an example">
      <div class="examples">
        {EXAMPLES.map(({ kind, icon: Icon, title, text }) => (
          <button key={kind} type="button" class="card" onClick={() => start(kind)}>
            {action.busy && chosen === kind ? <Spinner /> : <Icon />}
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
