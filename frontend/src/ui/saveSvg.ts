import { save } from "./files";

/** Download a drawing, without its links and without the parts that `unwanted` selects. */
export function saveSvg(svg: SVGSVGElement, filename: string, unwanted: string): void {
  const copy = svg.cloneNode(true) as SVGSVGElement;
  for (const part of copy.querySelectorAll(unwanted)) part.remove();
  for (const link of copy.querySelectorAll("a")) link.replaceWith(...link.childNodes);
  copy.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
  save(new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" }), filename);
}
