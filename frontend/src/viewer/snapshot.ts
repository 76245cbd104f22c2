import { save } from "../ui/files";
import type { Rect } from "./camera";
import { type Field, SCALE_STOPS } from "./colours";
import { legendTicks, legendTitle } from "./Legend";
import { withDescription } from "./png";
import { FONT_FAMILY } from "./sketch";

const MARGIN_PIXELS = 16;
const LEGEND_HEIGHT_PIXELS = 76;
const LEGEND_WIDTH_PIXELS = 280;

interface Figure {
  canvases: HTMLCanvasElement[];
  style: CSSStyleDeclaration;
  width: number;
  captions: { text: string; rect: Rect }[];
  field?: Field;
  provenance: string;
}

/** Download what a viewer shows, with its captions and legend, as a PNG. */
export function saveFigure({ canvases, style, width, captions, field, provenance }: Figure, filename: string): void {
  const ratio = canvases[0].width / width;
  const height = canvases[0].height / ratio;
  const figure = document.createElement("canvas");
  figure.width = canvases[0].width;
  figure.height = canvases[0].height + (field ? LEGEND_HEIGHT_PIXELS * ratio : 0);
  const context = figure.getContext("2d") as CanvasRenderingContext2D;
  context.fillStyle = style.backgroundColor;
  context.fillRect(0, 0, figure.width, figure.height);
  for (const canvas of canvases) context.drawImage(canvas, 0, 0);

  context.scale(ratio, ratio);
  Object.assign(context, { fillStyle: style.color, font: `500 13px ${FONT_FAMILY}`, textBaseline: "top" });
  for (const { text, rect } of captions) {
    context.fillText(text, rect.left + MARGIN_PIXELS, rect.top + MARGIN_PIXELS, rect.width - 2 * MARGIN_PIXELS);
  }
  if (field) drawLegend(context, field, (width - LEGEND_WIDTH_PIXELS) / 2, height);

  figure.toBlob((blob) => blob && save(withDescription(blob, provenance), filename));
}

function drawLegend(context: CanvasRenderingContext2D, field: Field, left: number, top: number): void {
  context.textAlign = "center";
  context.fillText(legendTitle(field), left + LEGEND_WIDTH_PIXELS / 2, top + 4);
  legendTicks(field).forEach((tick, at, ticks) => {
    context.fillText(tick, left + (LEGEND_WIDTH_PIXELS * at) / (ticks.length - 1), top + 44);
  });
  const gradient = context.createLinearGradient(left, 0, left + LEGEND_WIDTH_PIXELS, 0);
  for (const [at, colour] of SCALE_STOPS.entries()) gradient.addColorStop(at / (SCALE_STOPS.length - 1), colour);
  context.fillStyle = gradient;
  context.fillRect(left, top + 25, LEGEND_WIDTH_PIXELS, 12);
}
