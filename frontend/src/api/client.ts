/** The routes that the page calls. */
import createClient from "openapi-fetch";
import { readArrays } from "./arrays";
import type { paths } from "./schema";
import { type Form, reply, upload, type Watch } from "./transport";
import type { Atlas, Batch, Example, ExportOrder, Job, Options, PhotoSet, Schemas, Specimen } from "./types";

const PREFIX = "/api/v1";
const HUNG_MILLISECONDS = 8000;
const { GET, POST, PUT, DELETE } = createClient<paths>();
const of = (id: string) => ({ params: { path: { id } } });
const ofRow = (id: string, row: number) => ({ params: { path: { id, row } } });

export async function describeService() {
  const [limits, options, truthKinds] = await Promise.all([
    reply(GET(`${PREFIX}/limits`)),
    reply(GET(`${PREFIX}/options`)),
    reply(GET(`${PREFIX}/truth-kinds`)),
  ]);
  return { limits, options, truthKinds };
}

export const health = () => reply(GET(`${PREFIX}/health`, { signal: AbortSignal.timeout(HUNG_MILLISECONDS) }));

export const session = {
  get: () => reply(GET(`${PREFIX}/session`)),
  signIn: (token: string) => reply(POST(`${PREFIX}/session`, { body: { token } })),
  signOut: () => reply(DELETE(`${PREFIX}/session`)),
};

export interface Listing {
  limit: number;
  offset?: number;
  search?: string;
}

export const jobs = {
  list: (query: Listing & { parent?: string }) => reply(GET(`${PREFIX}/jobs`, { params: { query } })) as Promise<Job[]>,
  get: (id: string, wait?: number) =>
    reply(GET(`${PREFIX}/jobs/{id}`, { params: { path: { id }, query: { wait } } })) as Promise<Job>,
  events: (id: string) => new EventSource(`${PREFIX}/jobs/${id}/events`),
  submit: (form: Form<Schemas["Body_submit_match"]>, watch: Watch) => upload<Job>(`${PREFIX}/jobs`, form, watch),
  example: (kind: Example) => reply(POST(`${PREFIX}/examples/{kind}`, { params: { path: { kind } } })),
  rerun: (id: string, options: Options) => reply(POST(`${PREFIX}/jobs/{id}/rerun`, { ...of(id), body: { options } })),
  replace: (id: string, form: Partial<Form<Schemas["Body_submit_match"]>>, watch: Watch) =>
    upload<Job>(`${PREFIX}/jobs/${id}/replace`, form, watch),
  cancel: (id: string) => reply(POST(`${PREFIX}/jobs/{id}/cancel`, of(id))),
  remove: (id: string) => reply(DELETE(`${PREFIX}/jobs/{id}`, of(id))),
  labels: (id: string) => reply(GET(`${PREFIX}/jobs/{id}/labels`, of(id))),
  previewUrl: (id: string, side: "source" | "target") => `${PREFIX}/jobs/${id}/preview/${side}`,
  view: (id: string) => reply(GET(`${PREFIX}/jobs/{id}/view`, { ...of(id), parseAs: "arrayBuffer" })).then(readArrays),
  readPins: (id: string, form: Form<Schemas["Body_parse_pins"]>, watch: Watch) =>
    upload<Schemas["Pins"]>(`${PREFIX}/jobs/${id}/pins`, form, watch),
  regions: (id: string) => reply(GET(`${PREFIX}/jobs/{id}/regions`, of(id))),
  readMask: (id: string, form: { file: File; side: string }, watch: Watch) =>
    upload<{ mask: string[] }>(`${PREFIX}/jobs/${id}/masks`, form, watch),
  export: (id: string, body: ExportOrder) =>
    reply(POST(`${PREFIX}/jobs/{id}/exports`, { ...of(id), body })) as Promise<Job>,
  score: (id: string, form: Form<Schemas["Body_submit_score"]>, watch?: Watch) =>
    upload<Job>(`${PREFIX}/jobs/${id}/scores`, form, watch),
  transfer: (id: string, form: Form<Schemas["Body_submit_transfer"]>, watch: Watch) =>
    upload<Job>(`${PREFIX}/jobs/${id}/transfers`, form, watch),
};

export const batches = {
  list: (query: Listing) => reply(GET(`${PREFIX}/batches`, { params: { query } })),
  get: (id: string) => reply(GET(`${PREFIX}/batches/{id}`, of(id))) as Promise<Batch>,
  submit: (form: Form<Schemas["Body_submit_batch"]>, watch: Watch) => upload<Batch>(`${PREFIX}/batches`, form, watch),
  check: (form: Record<"template" | "landmarks", File>, signal: AbortSignal) =>
    upload<Pick<Batch, "landmark_names">>(`${PREFIX}/batches/check`, form, { signal }),
  add: (id: string, targets: File[], watch: Watch) => upload<Batch>(`${PREFIX}/batches/${id}/rows`, { targets }, watch),
  replace: (id: string, row: number, target: File, watch: Watch) =>
    upload<Batch>(`${PREFIX}/batches/${id}/rows/${row}/target`, { target }, watch, "PUT"),
  removeRow: (id: string, row: number) => reply(DELETE(`${PREFIX}/batches/{id}/rows/{row}`, ofRow(id, row))),
  resume: (id: string) => reply(POST(`${PREFIX}/batches/{id}/resume`, of(id))),
  choose: (id: string, row: number, job: string) =>
    reply(PUT(`${PREFIX}/batches/{id}/rows/{row}`, { ...ofRow(id, row), body: { job } })),
  cancel: (id: string) => reply(POST(`${PREFIX}/batches/{id}/cancel`, of(id))),
  remove: (id: string) => reply(DELETE(`${PREFIX}/batches/{id}`, of(id))),
};

export type BuildRoutes<Build> = Pick<ReturnType<typeof buildRoutes<Build>>, "get" | "cancel" | "resume" | "remove">;

/** What atlases and photo sets have in common. */
function buildRoutes<Build>(kind: "atlases" | "photo-sets") {
  const path = `${PREFIX}/${kind}` as const;
  return {
    list: (query: Listing) => reply(GET(path, { params: { query } })),
    get: (id: string) => reply(GET(`${path}/{id}`, of(id))) as Promise<Build>,
    submit: (form: Partial<Form<Schemas["Body_submit_atlas"] & Schemas["Body_submit_photo_set"]>>, watch: Watch) =>
      upload<Build>(path, form, watch),
    example: () => reply(POST(`${path}/example`)),
    add: (id: string, files: File[], watch: Watch) => upload<Build>(`${path}/${id}/rows`, { files }, watch),
    cancel: (id: string) => reply(POST(`${path}/{id}/cancel`, of(id))) as Promise<unknown>,
    resume: (id: string) => reply(POST(`${path}/{id}/resume`, of(id))) as Promise<unknown>,
    remove: (id: string) => reply(DELETE(`${path}/{id}`, of(id))),
  };
}

type Sizing = { keep_size: boolean };
type Comparing = Sizing & { column: string };
const asking = <Query>(id: string, query: Query) => ({ params: { path: { id }, query } });

export const atlases = {
  ...buildRoutes<Atlas>("atlases"),
  open: (id: string, row: number) =>
    reply(POST(`${PREFIX}/atlases/{id}/rows/{row}/job`, ofRow(id, row))) as Promise<Job>,
  choose: (id: string, row: number, job: string) =>
    reply(PUT(`${PREFIX}/atlases/{id}/rows/{row}`, { ...ofRow(id, row), body: { job } })),
  setUse: (id: string, row: number, use: Specimen["use"]) =>
    reply(PUT(`${PREFIX}/atlases/{id}/rows/{row}/use`, { ...ofRow(id, row), body: { use } })),
  replace: (id: string, row: number, target: File, watch: Watch) =>
    upload<Atlas>(`${PREFIX}/atlases/${id}/rows/${row}/target`, { target }, watch, "PUT"),
  meshUrl: (id: string, row: number) => `${PREFIX}/atlases/${id}/rows/${row}/mesh`,
  setCovariates: (id: string, file: File, watch: Watch) =>
    upload<Atlas>(`${PREFIX}/atlases/${id}/covariates`, { file }, watch, "PUT"),
  removeCovariates: (id: string) => reply(DELETE(`${PREFIX}/atlases/{id}/covariates`, of(id))),
  statistics: (id: string, query: Sizing) => reply(GET(`${PREFIX}/atlases/{id}/statistics`, asking(id, query))),
  view: (id: string, query: Sizing) =>
    reply(GET(`${PREFIX}/atlases/{id}/view`, { ...asking(id, query), parseAs: "arrayBuffer" })).then(readArrays),
  comparison: (id: string, query: Comparing) => reply(GET(`${PREFIX}/atlases/{id}/comparison`, asking(id, query))),
  comparisonView: (id: string, query: Comparing) =>
    reply(GET(`${PREFIX}/atlases/{id}/comparison/view`, { ...asking(id, query), parseAs: "arrayBuffer" })).then(
      readArrays,
    ),
};

export const photoSets = {
  ...buildRoutes<PhotoSet>("photo-sets"),
  open: (id: string, source: number, target: number) =>
    reply(POST(`${PREFIX}/photo-sets/{id}/pairs`, { ...of(id), body: { source, target } })) as Promise<Job>,
  previewUrl: (id: string, row: number) => `${PREFIX}/photo-sets/${id}/rows/${row}/preview`,
};
