/** A photo lies in the plane z = 0: the pixel (x, y) of the original is at (x, -y). */
import {
  Box3,
  Matrix3,
  Mesh,
  PlaneGeometry,
  ShaderMaterial,
  type Texture,
  TextureLoader,
  Vector2,
  Vector3,
} from "three";
import { Failure, UNREACHABLE } from "../api/transport";
import { Camera } from "../viewer/camera";
import { inSpace } from "../viewer/framing";

const VERTEX_SHADER = /* glsl */ `
  varying vec2 vPixel;
  void main() {
    vPixel = vec2(position.x, -position.y);
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
  }`;

const FRAGMENT_SHADER = /* glsl */ `
  uniform sampler2D photo;
  uniform vec2 size;
  uniform mat3 toPhoto;
  uniform float opacity;
  varying vec2 vPixel;
  void main() {
    vec3 found = toPhoto * vec3(vPixel, 1.0);
    vec2 at = (found.xy / found.z + 0.5) / size;
    vec3 colour = texture2D(photo, vec2(at.x, 1.0 - at.y)).rgb;
    if (found.z <= 0.0 || min(at.x, at.y) < 0.0 || max(at.x, at.y) > 1.0) discard;
    gl_FragColor = vec4(colour, opacity);
  }`;

export type Size = readonly number[];

export function loadPhoto(url: string): Promise<Texture> {
  const failure = new Failure(UNREACHABLE, "A photo could not be loaded. Check that the service is running.");
  return new TextureLoader().loadAsync(url).catch(() => Promise.reject(failure));
}

export function inPlane(pixels: Float32Array): Float32Array {
  return inSpace(pixels, 2).map((value, at) => (at % 3 === 1 ? -value : value));
}

export function cameraFor([width, height]: Size): Camera {
  return new Camera(new Box3(new Vector3(0, -height, 0), new Vector3(width, 0, 0)), true);
}

/** From target pixels to source pixels, with the sign that makes the depth positive at `seen`, a matched target pixel. */
export function inverseHomography(rows: number[][], seen: Vector2): Matrix3 {
  const inverse = new Matrix3().fromArray(rows.flat()).transpose().invert();
  return inverse.multiplyScalar(1 / new Vector3(seen.x, seen.y, 1).applyMatrix3(inverse).z);
}

/** Fills a frame of `frameSize` pixels with the photo, read at the pixels that `toPhoto` gives. */
export function photoLayer(photo: Texture, size: Size, frameSize = size, toPhoto = new Matrix3()) {
  const [width, height] = frameSize;
  const geometry = new PlaneGeometry(width, height).translate((width - 1) / 2, (1 - height) / 2, 0);
  const uniforms = {
    photo: { value: photo },
    size: { value: new Vector2(...size) },
    toPhoto: { value: toPhoto },
    opacity: { value: 1 },
  };
  const shaders = { vertexShader: VERTEX_SHADER, fragmentShader: FRAGMENT_SHADER };
  const mesh = new Mesh(geometry, new ShaderMaterial({ ...shaders, uniforms, transparent: true, depthTest: false }));
  return (opacity = 1) => {
    uniforms.opacity.value = opacity;
    return mesh;
  };
}
