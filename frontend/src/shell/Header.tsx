import { Moon, Sun, SunMoon } from "lucide-preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { IconButton } from "../ui/buttons";
import { Health } from "./Health";
import { SignOut } from "./SignIn";

const PLACES = { "/": "Match", "/batch": "Batch", "/atlas": "Atlas", "/photos": "Photos", "/recent": "Recent" };
const THEME_KEY = "homolog-theme";
const THEMES = [
  { name: "system", icon: SunMoon },
  { name: "light", icon: Sun },
  { name: "dark", icon: Moon },
];

export function Header() {
  const { path } = useLocation();
  return (
    <header class="top">
      <a href="/" class="brand">
        <img src="/icon.svg" alt="" />
        <span>homolog</span>
      </a>
      <nav aria-label="Main">
        {Object.entries(PLACES).map(([href, name]) => (
          <a key={href} href={href} aria-current={href === path ? "page" : undefined}>
            {name}
          </a>
        ))}
      </nav>
      <Health />
      <ThemeButton />
      <SignOut />
    </header>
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
