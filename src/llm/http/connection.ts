import type http from "node:http";
import { loginOf } from "./proxy.js";

/** An idle connection is closed before the five seconds after which many servers do it. It keeps no process alive. */
export const POOLING: http.AgentOptions = { keepAlive: true, timeout: 4_000 };

/**
 * Node reads this variable only as it starts, at a cost of 50 ms or more, so a runner that expects no TLS is told of
 * it later.
 */
export const EXTRA_CA_AT_START: string | undefined = process.env.NODE_EXTRA_CA_CERTS;

export interface RequestHead {
  method: string;
  headers: Record<string, string>;
  /** Ends the making of a tunnel. The request itself is the caller's to end. */
  signal: AbortSignal | undefined;
}

/** A plain request as a proxy takes it, with the whole address. */
export function forwarded(url: URL, { method, headers }: RequestHead, proxy: URL): http.RequestOptions {
  return {
    method,
    path: url.origin + url.pathname + url.search,
    headers: { ...headers, host: url.host, ...loginOf(proxy) },
  };
}
