import type { Projection } from "./camera";

export interface Spot {
  x: number;
  y: number;
}

const INK = "#16181d";
const PAPER = "#ffffff";
const HIDDEN_OPACITY = 0.35;
export const FONT_FAMILY = '"Inter Variable", system-ui, sans-serif';

/** Marks drawn flat over the panes. They are cheap, so pointing never draws the shapes again. */
export class Sketch {
  constructor(
    private readonly context: CanvasRenderingContext2D,
    readonly projections: Projection[],
  ) {}

  /** Where a row appears in a pane; null if it is NaN or out of sight. */
  locate(pane: number, points: Float32Array, row: number): Spot | null {
    const projection = this.projections[pane];
    const spot = projection.locate(points, row);
    return projection.contains(spot) ? spot : null;
  }

  line(from: Spot | null, to: Spot | null, colour: string, width = 1, opacity = 1): void {
    if (!from || !to) return;
    const { context } = this;
    Object.assign(context, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity });
    context.beginPath();
    context.moveTo(from.x, from.y);
    context.lineTo(to.x, to.y);
    context.stroke();
  }

  /** A line that stands out on any background. */
  highlight(from: Spot | null, to: Spot | null): void {
    this.line(from, to, INK, 3.5);
    this.line(from, to, PAPER, 1.5);
  }

  dot(spot: Spot | null, colour: string, radius: number, hidden = false): void {
    if (!spot) return;
    this.circle(spot, radius, hidden);
    this.context.fillStyle = colour;
    this.context.fill();
    this.stroke(INK, 1);
  }

  /** A small mark without an outline, cheap enough to draw by the thousand. */
  speck(spot: Spot | null, colour: string): void {
    if (!spot) return;
    Object.assign(this.context, { fillStyle: colour, globalAlpha: 1 });
    this.context.fillRect(spot.x - 1.5, spot.y - 1.5, 3, 3);
  }

  ring(spot: Spot | null, hidden = false): void {
    if (!spot) return;
    this.dot(spot, PAPER, 2.5, hidden);
    this.circle(spot, 9, false);
    this.context.setLineDash(hidden ? [4, 4] : []);
    this.stroke(INK, 4);
    this.stroke(PAPER, 2);
    this.context.setLineDash([]);
  }

  /** The reach of a brush. */
  outline(spot: Spot | null, radius: number): void {
    if (!spot) return;
    this.circle(spot, radius, false);
    this.stroke(INK, 3);
    this.stroke(PAPER, 1.5);
  }

  /** A dot with a short text beside it. */
  flag(spot: Spot | null, text: string, colour: string, hidden = false): void {
    if (!spot) return;
    const { context } = this;
    this.dot(spot, colour, 4.5, hidden);
    Object.assign(context, { font: `600 11px ${FONT_FAMILY}`, textBaseline: "middle", fillStyle: INK });
    context.beginPath();
    context.roundRect(spot.x + 6, spot.y - 21, context.measureText(text).width + 10, 17, 5);
    context.fill();
    context.fillStyle = PAPER;
    context.fillText(text, spot.x + 11, spot.y - 12);
  }

  private circle({ x, y }: Spot, radius: number, hidden: boolean): void {
    this.context.globalAlpha = hidden ? HIDDEN_OPACITY : 1;
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
  }

  private stroke(colour: string, width: number): void {
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width });
    this.context.stroke();
  }
}
