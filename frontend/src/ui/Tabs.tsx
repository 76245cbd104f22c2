import type { ComponentChildren } from "preact";
import { capitalised } from "./text";

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

interface Props {
  panels: Record<string, ComponentChildren>;
  current: string;
  onChange: (name: string) => void;
}

/** Hidden panels stay mounted, so that they keep their files and uploads. */
export function Tabs({ panels, current, onChange }: Props) {
  const names = Object.keys(panels);
  const shown = names.includes(current) ? current : names[0];

  function step(event: KeyboardEvent) {
    const next = names.at((names.indexOf(shown) + STEPS[event.key]) % names.length);
    if (!(event.key in STEPS) || !next) return;
    onChange(next);
    document.getElementById(`tab-${next}`)?.focus();
  }

  return (
    <aside class="card tabs">
      <div role="tablist" onKeyDown={step}>
        {names.map((name) => (
          <button
            key={name}
            id={`tab-${name}`}
            type="button"
            role="tab"
            aria-selected={name === shown}
            tabIndex={name === shown ? 0 : -1}
            onClick={() => onChange(name)}
          >
            {capitalised(name)}
          </button>
        ))}
      </div>
      {names.map((name) => (
        <div key={name} role="tabpanel" aria-labelledby={`tab-${name}`} hidden={name !== shown}>
          {panels[name]}
        </div>
      ))}
    </aside>
  );
}
