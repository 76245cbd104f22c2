import { expect, test } from "vitest";
import { packed, sortInputs } from "./inputs";

const suffixes = { meshes: [".obj", ".ply"], points: [".csv"], images: [".png", ".jpg"] };
const files = (names: string) =>
  names
    .split(" ")
    .filter(Boolean)
    .map((name) => new File([name], name));

function sorted(given: string, held = "") {
  const inputs = sortInputs(files(given), files(held), suffixes);
  return typeof inputs === "string" ? inputs : inputs.map((input) => input.map(({ name }) => name).join(" "));
}

test("two shapes or two photos are two inputs, and a mesh with its textures is one", () => {
  expect(sorted("a.obj b.ply")).toEqual(["a.obj", "b.ply"]);
  expect(sorted("a.png b.jpg")).toEqual(["a.png", "b.jpg"]);
  expect(sorted("skin.png a.MTL a.obj")).toEqual(["a.obj skin.png a.MTL"]);
});

test("materials and their images join the mesh that is there, but a photo replaces a bare mesh", () => {
  expect(sorted("a.mtl", "a.obj")).toEqual(["a.obj a.mtl"]);
  expect(sorted("skin.png", "a.obj skin.png a.mtl")).toEqual(["a.obj a.mtl skin.png"]);
  expect(sorted("photo.png", "a.obj")).toEqual(["photo.png"]);
});

test("what is ambiguous is refused", () => {
  expect(sorted("a.mtl skin.png")).toContain("together with its OBJ");
  expect(sorted("a.obj b.obj a.mtl")).toContain("several shapes");
  expect(sorted("a.png b.png c.png")).toContain("3 usable files");
});

test("the ZIP is named after its mesh", async () => {
  expect((await packed(files("scans/head.v2.obj scans/head.mtl"))).name).toBe("head.v2.zip");
});
