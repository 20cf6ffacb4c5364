import { phrase } from "../../domain/refusals.js";
import { type ErrorCode, messageOf, PolpoError } from "../../lib/errors.js";
import { API_PREFIX } from "./routes.js";

export interface TransportOptions {
  /** Where the server is, as `polpo serve` prints it. A path under which it is mounted is kept. */
  url: string | URL;
  token: string;
  /** Used instead of the global `fetch`. */
  fetch?: (url: string, init: RequestInit) => Response | Promise<Response>;
}

export interface Call {
  method: string;
  /** Under /api/v1, with its query. */
  path: string;
  body?: string;
  idempotencyKey?: string;
  signal?: AbortSignal;
}

interface Sent extends Call {
  /** In place of /api/v1. */
  prefix?: string;
  onHeaders?(headers: Headers): void;
}

/** Requests to one server. Whatever goes wrong comes out as a `PolpoError`. */
export class Transport {
  readonly #base: string;
  readonly #token: string;
  readonly #fetch: NonNullable<TransportOptions["fetch"]>;
  #life = new AbortController();

  constructor({ url, token, fetch: own }: TransportOptions) {
    this.#base = baseOf(url);
    this.#token = typeof token === "string" ? token.trim() : "";
    if (!isHeaderValue(this.#token)) {
      throw new PolpoError("invalid_input", "The token is missing or is not ASCII text. `polpo serve` prints it.");
    }
    // Browsers refuse a `fetch` that is called as another object's method.
    this.#fetch = (...request) => (own ?? fetch)(...request);
  }

  /** Aborts at the next `close()`. */
  get closed(): AbortSignal {
    return this.#life.signal;
  }

  close(): void {
    this.#life.abort();
    this.#life = new AbortController();
  }

  async json(call: Call): Promise<unknown> {
    try {
      const response = await this.#send(call, "application/json");
      return await response.json();
    } catch (error) {
      if (call.signal?.aborted) throw new PolpoError("aborted", "The call was aborted.", { cause: call.signal.reason });
      throw error instanceof PolpoError ? error : this.unreachable(error);
    }
  }

  stream(path: string, query: object, signal: AbortSignal): Promise<ReadableStream<Uint8Array>> {
    return this.#open({ method: "GET", path: path + queryText(query), signal });
  }

  /** A streamed chat completion. `onHeaders` hears those of a refusal too. */
  completion(body: string, signal: AbortSignal, onHeaders: Sent["onHeaders"]): Promise<ReadableStream<Uint8Array>> {
    return this.#open({ method: "POST", prefix: "/v1", path: "/chat/completions", body, signal, onHeaders });
  }

  unreachable(cause: unknown): PolpoError {
    // Node's `fetch` says only "fetch failed", and keeps the reason one level down.
    const why = messageOf((cause instanceof Error && cause.cause) || cause) || messageOf(cause);
    return new PolpoError("unreachable", phrase("unreachable", this.#base, why), { cause });
  }

  async #open(call: Sent): Promise<ReadableStream<Uint8Array>> {
    const { body } = await this.#send(call, "text/event-stream");
    if (!body) throw this.unreachable(new Error("its reply is empty"));
    return body;
  }

  async #send(call: Sent, accept: string): Promise<Response> {
    const { method, prefix = API_PREFIX, path, body, idempotencyKey, signal } = call;
    signal?.throwIfAborted();
    const headers: Record<string, string> = { accept, authorization: `Bearer ${this.#token}` };
    if (body !== undefined) headers["content-type"] = "application/json";
    if (idempotencyKey !== undefined) {
      if (!isHeaderValue(idempotencyKey)) {
        throw new PolpoError("invalid_input", "An idempotency key travels in a header, so it must be ASCII text.");
      }
      headers["idempotency-key"] = idempotencyKey;
    }
    const response = await this.#fetch(this.#base + prefix + path, { method, headers, body, signal });
    call.onHeaders?.(response.headers);
    if (response.ok && response.headers.get("content-type")?.startsWith(accept)) return response;
    const error = errorIn(await response.json().catch(() => null));
    if (error) throw error;
    if (response.status === 413 || response.status === 414 || response.status === 431) {
      throw new PolpoError("too_large", `The request was refused for its size (${response.status}). Send less.`);
    }
    throw this.unreachable(new Error(`the reply (status ${response.status}) is not from Polpo`));
  }
}

/** The error that a reply of the server's holds. A code from a newer server is passed on as it is. */
export function errorIn(reply: unknown): PolpoError | undefined {
  const { code, message } = (reply as { error?: { code?: unknown; message?: unknown } } | null)?.error ?? {};
  return typeof code === "string" && typeof message === "string"
    ? new PolpoError(code as ErrorCode, message)
    : undefined;
}

/** Whether trying again later may cure it. A server that is stopping answers `aborted`, so check your own signal first. */
export function isPassing(error: unknown): error is PolpoError {
  return error instanceof PolpoError && ["unreachable", "aborted", "locked", "storage_failed"].includes(error.code);
}

const followers = new WeakMap<AbortSignal, Set<AbortController>>();

/** A signal that aborts with any of `sources`. Each gets one listener however many calls share it, or Node would warn. */
export function linked(...sources: (AbortSignal | undefined)[]): { signal: AbortSignal; release(): void } {
  const controller = new AbortController();
  const sets = sources.flatMap((source) => {
    if (source?.aborted) controller.abort(source.reason);
    return source ? [followersOf(source).add(controller)] : [];
  });
  return {
    signal: controller.signal,
    release() {
      for (const set of sets) set.delete(controller);
    },
  };
}

function followersOf(source: AbortSignal): Set<AbortController> {
  const known = followers.get(source);
  if (known) return known;
  const set = new Set<AbortController>();
  followers.set(source, set);
  source.addEventListener("abort", () => {
    for (const each of set) each.abort(source.reason);
  });
  return set;
}

function baseOf(given: string | URL): string {
  const url = URL.canParse(String(given)) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new PolpoError("invalid_input", `"${given}" is not a server's URL. Give one such as http://127.0.0.1:3000.`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "").replace(/\/api\/v1$/, "");
}

function queryText(query: object): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
  return String(search) && `?${search}`;
}

function isHeaderValue(text: string): boolean {
  return /^[ -~]+$/.test(text);
}
