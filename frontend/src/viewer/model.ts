/** A GLB with its own materials, skin, animations and blend shapes. */
import {
  AnimationMixer,
  DirectionalLight,
  DoubleSide,
  Group,
  HemisphereLight,
  Matrix4,
  Mesh,
  MeshStandardMaterial,
  type OrthographicCamera,
  Scene,
} from "three";
import { type GLTF, GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

export interface Pose {
  /** A place in `clips`; -1 for the rest pose. */
  clip: number;
  seconds: number;
  blendShape: string;
  weight: number;
}

const AT_REST: Pose = { clip: -1, seconds: 0, blendShape: "", weight: 0 };

export async function loadModel(file: Blob): Promise<Model> {
  return new Model(await new GLTFLoader().parseAsync(await file.arrayBuffer(), ""));
}

export class Model {
  readonly clips: string[];
  readonly blendShapes: string[];
  private readonly scene = new Scene();
  private readonly stand = new Group();
  private readonly mixer: AnimationMixer;
  private readonly meshes: { mesh: Mesh; weights: number[] }[] = [];

  constructor(private readonly gltf: GLTF) {
    gltf.scene.traverse((mesh) => {
      mesh.frustumCulled = false; // a skin can leave its bounds
      if (!(mesh instanceof Mesh)) return;
      this.meshes.push({ mesh, weights: [...(mesh.morphTargetInfluences ?? [])] });
      mesh.material.side = DoubleSide;
      if (mesh.material instanceof MeshStandardMaterial) mesh.material.metalness = 0; // with nothing to reflect, metal is black
    });
    const key = new DirectionalLight("white", 2.1);
    key.position.set(-0.4, 0.55, 0.75);
    this.stand.matrixAutoUpdate = false;
    this.scene.add(this.stand.add(gltf.scene), key, new HemisphereLight("white", "#b0b0b0", 1));
    this.mixer = new AnimationMixer(gltf.scene);
    this.clips = gltf.animations.map(({ name }) => name);
    this.blendShapes = [...new Set(this.meshes.flatMap(({ mesh }) => Object.keys(mesh.morphTargetDictionary ?? {})))];
  }

  /**
   * `placement` takes the file's frame to the shared space. The model moves in front of the lens, which goes to the
   * origin: the lights then follow the viewer, and the reflections of a mirrored pane and its placement cancel before
   * three.js decides which side of a face is lit.
   */
  seenThrough(lens: OrthographicCamera, placement: Matrix4, pose = AT_REST): Scene {
    lens.updateMatrixWorld();
    const handedness = new Matrix4().makeScale(Math.sign(lens.right), 1, 1);
    this.stand.matrix.copy(handedness.multiply(lens.matrixWorldInverse).multiply(placement));
    this.stand.matrixWorldNeedsUpdate = true;
    lens.position.set(0, 0, 0);
    lens.quaternion.identity();
    Object.assign(lens, { left: -Math.abs(lens.left), right: Math.abs(lens.right) }).updateProjectionMatrix();
    this.take(pose);
    return this.scene;
  }

  private take({ clip, seconds, blendShape, weight }: Pose): void {
    this.mixer.stopAllAction();
    for (const { mesh, weights } of this.meshes) mesh.morphTargetInfluences?.splice(0, weights.length, ...weights);
    if (this.gltf.animations[clip]) this.mixer.clipAction(this.gltf.animations[clip]).play();
    this.mixer.setTime(seconds);
    for (const { mesh } of this.meshes) {
      const place = mesh.morphTargetDictionary?.[blendShape];
      if (place !== undefined && mesh.morphTargetInfluences) mesh.morphTargetInfluences[place] = weight;
    }
  }
}
