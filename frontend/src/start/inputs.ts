/** An input is one file, or a mesh followed by the files that it refers to: its MTL, buffers and images. */
import { downloadZip } from "client-zip";
import type { Schemas } from "../api/types";
import { hasSuffix } from "../ui/files";
import { formatCount } from "../ui/text";

const MATERIALS_AND_BUFFERS = [".mtl", ".bin"];
const REFERRING_MESHES = [".obj", ".gltf"];

type Suffixes = Schemas["Limits"]["suffixes"];
export type Input = File[];

export function inputSuffixes(suffixes: Suffixes): string[] {
  return [...new Set(Object.values(suffixes).flat()), ...MATERIALS_AND_BUFFERS];
}

/**
 * The one or two inputs that a choice of files makes, or why it makes none. An MTL, and images after it, join the mesh
 * in `held`, so that they can be chosen from another folder.
 */
export function sortInputs(given: File[], held: Input, suffixes: Suffixes): Input[] | string {
  const isAttached = (file: File) => hasSuffix(file, [...MATERIALS_AND_BUFFERS, ...suffixes.images]);
  const isMaterial = (file: File) => hasSuffix(file, MATERIALS_AND_BUFFERS);
  const [shapes, attached] = [given.filter((file) => !isAttached(file)), given.filter(isAttached)];
  if (!shapes.length && [...held, ...given].some(isMaterial)) {
    if (!held[0] || !hasSuffix(held[0], REFERRING_MESHES))
      return `Choose ${given[0].name} together with its OBJ or glTF file.`;
    return [[...held.filter((file) => given.every(({ name }) => name !== file.name)), ...given]];
  }
  if (shapes.length === 1 && attached.length) return [[...shapes, ...attached]];
  if (shapes.length > 1 && attached.length)
    return "That gave several shapes with textures. Choose each shape’s files by themselves.";
  if (given.length > 2) {
    return `That gave ${formatCount(given.length, "usable file")}. Choose one or two. A mesh with blend shapes goes in a ZIP.`;
  }
  return given.map((file) => [file]);
}

/** As the one file that the service takes. */
export async function packed(input: Input): Promise<File> {
  if (input.length === 1) return input[0];
  const name = input[0].name.replace(/^.*\/|\.[^.]*$/g, "");
  return new File([await downloadZip(input).blob()], `${name}.zip`);
}
