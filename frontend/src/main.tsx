import "@fontsource-variable/inter/index.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/pages.css";
import "./styles/workspace.css";
import { render } from "preact";
import { App } from "./shell/App";

// A file that misses its field would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

render(<App />, document.body.appendChild(document.createElement("div")));
