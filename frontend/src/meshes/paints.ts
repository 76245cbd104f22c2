import { type Field, fieldColours, gatherColours, plainColours } from "../viewer/colours";
import { type Both, both, SOURCE, TARGET } from "../viewer/scene";
import { whereMatched, withValidity } from "./geometry";
import type { Shape } from "./pair";
import type { Paint } from "./surface";

export type MeshView = "map" | "checker" | "confidence" | "error" | "coarse" | "colours" | "textures";

export function paintsFor(view: MeshView, shapes: Both<Shape>, errors?: Field): Both<Paint> {
  const [source, target] = shapes;
  return both((side) => {
    const { mapColours, confidence, index } = shapes[side];
    switch (view) {
      case "checker":
        return {
          colours: mapColours,
          anchors: withValidity(side === SOURCE ? source.landings : whereMatched(target.points, index)),
        };
      case "confidence":
        return { colours: fieldColours(confidence) };
      case "error":
        return { colours: errors && side === SOURCE ? fieldColours(errors) : plainColours(index.length) };
      case "coarse":
        return { colours: plainColours(index.length) };
      case "colours": {
        const giver = source.ownColours ? SOURCE : TARGET;
        const colours = shapes[giver].ownColours as Uint8Array;
        return { colours: side === giver ? colours : gatherColours(colours, index) };
      }
      case "textures":
        return { colours: shapes[side].ownColours ?? plainColours(index.length) };
      default:
        return { colours: mapColours };
    }
  });
}
