/** What is drawn over the two shapes: the pointer's match, pins, landmarks and the shape graphs. */

import type { Pinning } from "../correct/pins";
import { cssColour, describeValue, type Field, NO_VALUE_COLOUR } from "../viewer/colours";
import { type Both, otherSide, type Scene, SIDE_NAMES, SIDES, type Side, SOURCE } from "../viewer/scene";
import type { Sketch, Spot } from "../viewer/sketch";
import type { Shape } from "./pair";

const PIN_COLOUR = "#fbbf24";
export const LANDMARK_COLOUR = "#ffffff";
const EDGE_COLOUR = "#3f4452";
const MOST_FLAGS = 25; // more names would hide the shape
const MOST_DOTS = 2000;

/** Where a row of `points` appears in a side's pane, and whether that side's mesh hides it. */
function sight(sketch: Sketch, shapes: Both<Shape>, side: Side, points: Float32Array, row: number) {
  const spot = sketch.locate(side, points, row);
  return { spot, hidden: spot !== null && shapes[side].picker.hides(sketch.projections[side], points, row) };
}

function ring(sketch: Sketch, shapes: Both<Shape>, side: Side, points: Float32Array, row: number): void {
  const { spot, hidden } = sight(sketch, shapes, side, points, row);
  sketch.ring(spot, hidden);
}

export function probeVertices(shapes: Both<Shape>, errors?: Field): Scene["probe"] {
  return (side, projection, x, y) => {
    const { picker, points, index, landings, confidence } = shapes[side];
    const row = picker.vertexAt(projection, x, y);
    if (row < 0) return null;
    const other = otherSide(side);
    const match = index[row] < 0 ? "has no match" : `→ ${SIDE_NAMES[other].toLowerCase()} vertex ${index[row]}`;
    const fields = errors && side === SOURCE ? [confidence, errors] : [confidence];
    const text = `${SIDE_NAMES[side]} vertex ${row} ${match}${fields.map((field) => describeValue(field, row)).join("")}`;
    const draw = (sketch: Sketch) => {
      ring(sketch, shapes, side, points, row);
      ring(sketch, shapes, other, landings, row);
    };
    return { side, row, text, draw };
  };
}

export function probeNodes(shapes: Both<Shape>): Scene["probe"] {
  return (side, projection, x, y) => {
    const { picker, points, graph } = shapes[side];
    const under = picker.vertexAt(projection, x, y);
    if (under < 0 || !graph.nodes.length) return null;
    const gaps = Array.from(graph.nodes, (vertex) =>
      Math.hypot(...[0, 1, 2].map((axis) => points[3 * vertex + axis] - points[3 * under + axis])),
    );
    const node = gaps.indexOf(Math.min(...gaps));
    const [other, partner] = [otherSide(side), graph.partner[node]];
    const match = partner < 0 ? "has no match" : `→ ${SIDE_NAMES[other].toLowerCase()} node ${partner}`;
    const draw = (sketch: Sketch) => {
      ring(sketch, shapes, side, points, graph.nodes[node]);
      if (partner >= 0) ring(sketch, shapes, other, shapes[other].points, shapes[other].graph.nodes[partner]);
    };
    return { side, row: graph.nodes[node], text: `${SIDE_NAMES[side]} node ${node} ${match}`, draw };
  };
}

/** A source node takes the colour of the target node that it matches. */
export function drawGraphs(sketch: Sketch, shapes: Both<Shape>): void {
  const [, target] = shapes;
  for (const side of SIDES) {
    const { points, graph } = shapes[side];
    const spots = Array.from(graph.nodes, (vertex) => {
      const { spot, hidden } = sight(sketch, shapes, side, points, vertex);
      return hidden ? null : spot;
    });
    for (let at = 0; at < graph.edges.length; at += 2) {
      sketch.line(spots[graph.edges[at]], spots[graph.edges[at + 1]], EDGE_COLOUR, 1, 0.4);
    }
    spots.forEach((spot, node) => {
      const onTarget = side === SOURCE ? graph.partner[node] : node;
      const colour = onTarget < 0 ? NO_VALUE_COLOUR : cssColour(target.mapColours, target.graph.nodes[onTarget]);
      sketch.dot(spot, colour, 4);
    });
  }
}

interface Marker {
  name: string;
  spot: Spot | null;
  hidden: boolean;
}

export function drawMarkers(sketch: Sketch, markers: Marker[], colour: string): void {
  const hasRoom = markers.filter(({ spot, hidden }) => spot && !hidden).length <= MOST_FLAGS;
  for (const { name, spot, hidden } of markers) {
    if (hasRoom && !(hidden && markers.length > MOST_FLAGS)) sketch.flag(spot, name, colour, hidden);
    else sketch.dot(spot, colour, hidden ? 2.5 : 4, hidden);
  }
}

export function drawPins(sketch: Sketch, shapes: Both<Shape>, { pins, pending }: Pinning): void {
  for (const side of SIDES) {
    const { points } = shapes[side];
    const rows = [...pins.map((pin) => pin[side]), ...(pending?.side === side ? [pending.row] : [])];
    const markers = [...rows.entries()]
      .slice(-MOST_DOTS)
      .map(([place, row]) => ({ name: String(place + 1), ...sight(sketch, shapes, side, points, row) }));
    drawMarkers(sketch, markers, PIN_COLOUR);
  }
}

export function drawLandmarks(sketch: Sketch, shapes: Both<Shape>, names: string[]): void {
  for (const side of SIDES) {
    const points = shapes[side].landmarks;
    const markers = points
      ? names.slice(0, MOST_DOTS).map((name, row) => ({ name, ...sight(sketch, shapes, side, points, row) }))
      : [];
    drawMarkers(sketch, markers, LANDMARK_COLOUR);
  }
}
