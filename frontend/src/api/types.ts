/** Names for the types that `npm run types` generates from the API's OpenAPI schema. */
import type { components } from "./schema";

export type Schemas = components["schemas"];
export type Job = Schemas["Job"];
export type Batch = Schemas["Batch"];
export type Atlas = Schemas["Atlas"];
export type Specimen = Atlas["rows"][number];
export type PhotoSet = Schemas["PhotoSet"];
export type Counts = Schemas["Counts"];
export type Download = Schemas["Download"];
export type OptionInfo = Schemas["OptionInfo"];
export type Summary = NonNullable<Job["summary"]>;
export type Kind = Summary["kind"];
export type Example = Kind | "wrap";
export type ExportOrder = Schemas["Export"];
export type Measure = NonNullable<Job["score"]>["measures"][number];
export type TruthKind = NonNullable<Schemas["Body_submit_score"]["truth_kind"]>;
export type Options = Job["options"];
export type Pin = Schemas["Pins"]["pins"][number];

/** A match that has succeeded. */
export type Match = Job & { summary: Summary };

export function isOpen({ status }: Pick<Job, "status">): boolean {
  return status === "queued" || status === "running";
}
