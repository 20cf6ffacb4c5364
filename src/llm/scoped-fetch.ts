import { AsyncLocalStorage } from "node:async_hooks";

type Fetch = typeof fetch;

const scope = new AsyncLocalStorage<Fetch>();
let installed: { wrapper: Fetch; original: Fetch } | undefined;
let users = 0;

/**
 * Runs `start`, and sends every `fetch` that it causes through `interceptor` until `release` is called.
 * pi's SDK clients take no `fetch` option, so the global is wrapped, but only while a request is in flight,
 * and calls from any other async context pass through untouched.
 */
export function withFetch<T>(interceptor: Fetch, start: () => T): { value: T; release(): void } {
  if (globalThis.fetch !== installed?.wrapper) install();
  users++;
  try {
    return { value: scope.run(interceptor, start), release };
  } catch (error) {
    release();
    throw error;
  }
}

function install(): void {
  const original = globalThis.fetch;
  const wrapper: Fetch = (...request) => {
    const interceptor = scope.getStore();
    // Leaving the scope keeps a pooled connection from holding on to this request.
    return interceptor ? scope.exit(() => interceptor(...request)) : original(...request);
  };
  installed = { wrapper, original };
  globalThis.fetch = wrapper;
}

function release(): void {
  if (--users > 0) return;
  if (globalThis.fetch === installed?.wrapper) globalThis.fetch = installed.original;
  installed = undefined;
}
