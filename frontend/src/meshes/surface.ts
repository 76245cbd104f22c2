import { BufferAttribute, BufferGeometry, DoubleSide, Mesh, Points, ShaderMaterial, Vector4 } from "three";
import { setPerVertex } from "../viewer/attributes";
import { vertexNormals } from "./geometry";

const VERTEX_SHADER = /* glsl */ `
  attribute vec3 tint;
  attribute vec4 anchor;
  attribute vec3 destination;
  attribute vec3 destinationNormal;
  uniform float morph;
  uniform float splat;
  varying vec3 vTint;
  varying vec4 vAnchor;
  varying vec3 vNormal;
  varying vec3 vPosition;
  void main() {
    vTint = tint;
    vAnchor = anchor;
    vNormal = normalMatrix * (morph > 0.0 ? mix(normal, destinationNormal, morph) : normal);
    vPosition = (modelViewMatrix * vec4(morph > 0.0 ? mix(position, destination, morph) : position, 1.0)).xyz;
    gl_Position = projectionMatrix * vec4(vPosition, 1.0);
    gl_PointSize = clamp(splat * projectionMatrix[1][1], 2.0, 24.0);
  }`;

const FRAGMENT_SHADER = /* glsl */ `
  uniform float checker;
  varying vec3 vTint;
  varying vec4 vAnchor;
  varying vec3 vNormal;
  varying vec3 vPosition;
  const float CHECKS_PER_UNIT = 13.0;

  vec3 facingNormal() {
    #ifdef CLOUD
      vec2 at = (2.0 * gl_PointCoord - 1.0) * vec2(1.0, -1.0);
      if (dot(at, at) > 1.0) discard;
      return normalize(vec3(0.7 * at, sqrt(1.0 - 0.49 * dot(at, at))));
    #else
      // Where the smooth normal strays from the face's own, at a crease or under mixed winding, use the face's.
      vec3 ofFace = normalize(cross(normalize(dFdx(vPosition)), normalize(dFdy(vPosition))));
      ofFace *= ofFace.z < 0.0 ? -1.0 : 1.0;
      vec3 ofVertices = vNormal / max(length(vNormal), 1e-6);
      float agreement = dot(ofVertices, ofFace);
      return normalize(mix(ofFace, ofVertices * sign(agreement), smoothstep(0.55, 0.8, abs(agreement))));
    #endif
  }

  void main() {
    vec2 wave = sin(3.14159 * CHECKS_PER_UNIT * (vAnchor.xy + 0.3 * vAnchor.z));
    vec2 edge = clamp(wave / max(fwidth(wave), 1e-4), -1.0, 1.0);
    vec3 checked = mix(0.8 * vTint, mix(vTint, vec3(1.0), 0.85), 0.5 + 0.5 * edge.x * edge.y);
    vec3 base = checker > 0.0 && vAnchor.w > 0.999 ? checked : vTint;
    vec3 normal = facingNormal();
    float key = max(dot(normal, normalize(vec3(-0.4, 0.55, 0.75))), 0.0);
    float gloss = pow(max(dot(normal, normalize(vec3(-0.2, 0.3, 0.93))), 0.0), 40.0);
    float light = 0.42 + 0.42 * key + 0.26 * normal.z;
    #ifdef CLOUD
      light *= clamp(1.0 + 0.6 * vPosition.z, 0.55, 1.1); // a cloud has no normals, so depth gives it its form
    #endif
    gl_FragColor = vec4(base * light + 0.08 * gloss, 1.0);
  }`;

export interface Paint {
  colours: Uint8Array;
  /** For a checkerboard: where each vertex reads the pattern, as `withValidity` gives it. */
  anchors?: Float32Array;
}

/** A shaded mesh, or a cloud if there are no faces, that can be painted and morphed without being built again. */
export class Surface {
  private readonly geometry = new BufferGeometry();
  private readonly uniforms = { morph: { value: 0 }, checker: { value: 0 }, splat: { value: 0 } };
  private readonly object: Mesh | Points;

  constructor(
    points: Float32Array,
    private readonly faces: Uint32Array,
  ) {
    const material = new ShaderMaterial({
      vertexShader: VERTEX_SHADER,
      fragmentShader: FRAGMENT_SHADER,
      uniforms: this.uniforms,
      defines: faces.length ? {} : { CLOUD: "" },
      side: DoubleSide,
    });
    setPerVertex(this.geometry, "position", points);
    setPerVertex(this.geometry, "normal", vertexNormals(points, faces));
    if (faces.length) this.geometry.setIndex(new BufferAttribute(faces, 1));
    this.object = faces.length ? new Mesh(this.geometry, material) : new Points(this.geometry, material);
    this.object.frustumCulled = false;
    this.object.onBeforeRender = (renderer) => {
      const spacing = 1.3 / Math.sqrt(points.length / 3); // between a cloud's points, on a shape of about unit area
      this.uniforms.splat.value = spacing * renderer.getCurrentViewport(new Vector4()).height;
    };
  }

  /** `morph` runs from 0, the shape itself, to 1, its `destination`. */
  styled({ colours, anchors }: Paint, destination?: Float32Array, morph = 0): Mesh | Points {
    setPerVertex(this.geometry, "tint", colours);
    if (anchors) setPerVertex(this.geometry, "anchor", anchors, 4);
    if (destination && this.geometry.getAttribute("destination")?.array !== destination) {
      setPerVertex(this.geometry, "destination", destination);
      setPerVertex(this.geometry, "destinationNormal", vertexNormals(destination, this.faces));
    }
    this.uniforms.checker.value = anchors ? 1 : 0;
    this.uniforms.morph.value = destination ? morph : 0;
    return this.object;
  }
}
