import "@fontsource-variable/inter/index.css";
import "./ui/styles/base.css";
import "./ui/styles/controls.css";
import "./ui/styles/pages.css";
import "./ui/styles/workspace.css";
import "./ui/styles/plots.css";
import { render } from "preact";
import { App } from "./shell/App";

// A file that misses its field would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

render(<App />, document.body.appendChild(document.createElement("div")));
