import { expect, test } from "vitest";
import { missingTruth, swapped, type Truth, truthForm } from "./truth";

const [first, second] = ["first.txt", "second.txt"].map((name) => new File([], name));

test.each(["vts", "landmarks"] as const)("the two files of %s change places with the shapes", (kind) => {
  const sent = truthForm(swapped({ kind, files: [first, second], base: "" })).truth;
  expect(sent.map(({ name }) => name)).toEqual(["second.txt", "first.txt"]);
});

test.each(["auto", "index-map", "pairs", "homography"] as const)("one file of %s is not sent in reverse", (kind) => {
  const truth: Truth = { kind, files: [first], base: "" };
  expect(missingTruth(swapped(truth))).toContain("first.txt was chosen for the other direction");
  expect(missingTruth(swapped(swapped(truth)))).toBe(false);
});
