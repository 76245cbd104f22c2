import { BufferGeometry, Points, ShaderMaterial } from "three";
import { setPerVertex } from "./attributes";

export const Glyph = { disc: 1, ring: 2, cross: 3 } as const;

const VERTEX_SHADER = /* glsl */ `
  attribute vec3 tint;
  attribute float glyph;
  uniform float diameter;
  varying vec3 vTint;
  varying float vGlyph;
  varying float vDiameter;
  void main() {
    vTint = tint;
    vGlyph = glyph;
    vDiameter = gl_PointSize = diameter * (glyph == ${Glyph.ring}.0 ? 1.5 : 1.0);
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
  }`;

const FRAGMENT_SHADER = /* glsl */ `
  varying vec3 vTint;
  varying float vGlyph;
  varying float vDiameter;
  void main() {
    vec2 at = abs(2.0 * gl_PointCoord - 1.0);
    float outside = length(at) - 1.0;
    if (vGlyph > ${Glyph.ring}.5) outside = max(outside, abs(at.x - at.y) - 0.3);
    else if (vGlyph > ${Glyph.disc}.5) outside = max(outside, 0.68 - length(at));
    float cover = clamp(-outside * vDiameter / 2.0 + 0.3, 0.0, 1.0);
    if (cover < 0.15) discard;
    gl_FragColor = vec4(vTint, cover);
  }`;

/** Points drawn as small glyphs of a fixed size on the screen: the more there are, the smaller. */
export class Dots {
  private readonly material = new ShaderMaterial({
    vertexShader: VERTEX_SHADER,
    fragmentShader: FRAGMENT_SHADER,
    uniforms: { diameter: { value: 1 } },
    transparent: true,
  });
  private readonly object = new Points(new BufferGeometry(), this.material);
  private readonly diameterPixels: number;

  constructor(points: Float32Array) {
    this.diameterPixels = Math.min(Math.max(150 / Math.sqrt(points.length / 3), 2.5), 11);
    setPerVertex(this.object.geometry, "position", points);
    this.object.frustumCulled = false;
  }

  styled(colours: Uint8Array, glyphs: Uint8Array): Points {
    setPerVertex(this.object.geometry, "tint", colours);
    setPerVertex(this.object.geometry, "glyph", glyphs, 1);
    this.material.uniforms.diameter.value = this.diameterPixels * devicePixelRatio;
    return this.object;
  }
}
