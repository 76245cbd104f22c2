import { Moon, Sun, SunMoon } from "lucide-preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { health } from "../api/client";
import { useLoaded } from "../api/hooks";
import { formatCount } from "../text";
import { IconButton } from "../ui/buttons";
import { Link } from "./router";

const HEALTH_MILLISECONDS = 4000;
const PLACES = { "/": "Match", "/batch": "Batch", "/recent": "Recent" };
const THEME_KEY = "homolog-theme";
const THEMES = [
  { name: "system", icon: SunMoon },
  { name: "light", icon: Sun },
  { name: "dark", icon: Moon },
];

export function Header({ path }: { path: string }) {
  return (
    <header class="top">
      <Link href="/" class="brand">
        <img src="/icon.svg" alt="" />
        <span>homolog</span>
      </Link>
      <nav aria-label="Main">
        {Object.entries(PLACES).map(([href, name]) => (
          <Link key={href} href={href} aria-current={href === path ? "page" : undefined}>
            {name}
          </Link>
        ))}
      </nav>
      <Health />
      <ThemeButton />
    </header>
  );
}

function Health() {
  const { data, error } = useLoaded(health, [], () => HEALTH_MILLISECONDS);
  const trouble = error ? "Offline" : data && (!data.broker ? "No broker" : !data.workers && "No worker yet");
  const text =
    trouble || (data && formatCount(data.workers, "worker") + (data.queued ? `, ${data.queued} queued` : ""));
  return (
    <output class="health" aria-label="Service" aria-live="off" data-well={trouble === false}>
      <span>{text}</span>
    </output>
  );
}

function ThemeButton() {
  const [chosen, setChosen] = useState(localStorage.getItem(THEME_KEY));
  const theme = THEMES.find(({ name }) => name === chosen) ?? THEMES[0];
  const next = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length];
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme.name;
  }, [theme]);

  function change() {
    localStorage.setItem(THEME_KEY, next.name);
    setChosen(next.name);
  }
  return <IconButton label={`Theme: ${theme.name}. Change to ${next.name}`} icon={theme.icon} onClick={change} />;
}
