/** Requests, with every way that they can go wrong turned into a sentence for the user. */
import { parse } from "content-disposition";
import type { Schemas } from "./types";

export const UNREACHABLE = "unreachable";

export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function isOutage(error?: Error): boolean {
  return error instanceof Failure && error.code === UNREACHABLE;
}

/** Fires "unauthorized" whenever the service asks for its token. */
export const access = new EventTarget();

export interface Watch {
  signal: AbortSignal;
  onSent?(share: number): void;
}

/** The fields of a multipart form, by the names in its schema. */
export type Form<Body> = { [Name in keyof Body]: File | File[] | string };

function unreachable(): Failure {
  return new Failure(UNREACHABLE, "The service does not answer. Check that it is running, and try again.");
}

function refusal(status: number, body: unknown): Failure {
  const problem = (body as Partial<Schemas["ErrorReply"]> | null)?.error;
  if (problem?.code === "unauthorized") access.dispatchEvent(new Event("unauthorized"));
  if (problem?.message) return new Failure(problem.code, problem.message);
  const advice = status === 413 ? "Send smaller files, or raise its upload limit." : "Check that homolog is running.";
  return new Failure(UNREACHABLE, `A server in front of homolog answered with status ${status}. ${advice}`);
}

export async function reply<T>(call: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await call.catch(() => Promise.reject(unreachable()));
  if (!response.ok) throw refusal(response.status, error);
  return data as T;
}

/** Not left to the browser, which would say nothing of a refusal or of a reply that breaks off. */
export async function download(url: string): Promise<File> {
  const response = await fetch(url).catch(() => Promise.reject(unreachable()));
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  const broken = new Failure(UNREACHABLE, "The download broke off. Check that the service is running, and try again.");
  const content = await response.blob().catch(() => Promise.reject(broken));
  return new File([content], parse(response.headers.get("Content-Disposition") ?? "").parameters.filename);
}

/** By XMLHttpRequest, since fetch cannot tell how much of a form has been sent. */
export function upload<T>(
  url: string,
  fields: Partial<Form<Record<string, unknown>>>,
  watch?: Watch,
  method = "POST",
): Promise<T> {
  const form = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values ?? []].flat()) form.append(name, value);
  }
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => watch?.onSent?.(loaded / total);
    request.onload = () =>
      request.status < 300 ? resolve(request.response) : reject(refusal(request.status, request.response));
    request.onerror = () => {
      const advice = "Check that the service is running. If you changed a file after choosing it, choose it again.";
      reject(new Failure(UNREACHABLE, `The upload broke off. ${advice}`));
    };
    request.onabort = () => reject(watch?.signal.reason);
    watch?.signal.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}
