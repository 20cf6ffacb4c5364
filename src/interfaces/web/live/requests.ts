import { useSyncExternalStore } from "react";
import { PolpoError } from "../../client/index.js";
import { createNotifier } from "./notifier.js";

const OVERDUE_MS = 5000;
/** These wait for a model, for `setup` or for git's hooks, and their forms say so. */
const SLOW_BY_NATURE = /\/(plan|takeover|sync|merge|pr|chat\/completions)$/;

const overdue = new Set<AbortController>();
const { subscribe, notify } = createNotifier();

/** A `fetch` that notes when the server is slow to begin its answer. */
export async function watchedFetch(url: string, init: RequestInit): Promise<Response> {
  if (SLOW_BY_NATURE.test(url)) return fetch(url, init);
  const own = new AbortController();
  init.signal?.addEventListener("abort", () => own.abort(init.signal?.reason));
  const timer = setTimeout(() => {
    overdue.add(own);
    notify();
  }, OVERDUE_MS);
  try {
    return await fetch(url, { ...init, signal: own.signal });
  } finally {
    clearTimeout(timer);
    if (overdue.delete(own)) notify();
  }
}

export function useIsOverdue(): boolean {
  return useSyncExternalStore(subscribe, () => overdue.size > 0);
}

/** Fails the overdue requests, which frees their buttons. */
export function stopWaiting(): void {
  const message = "You stopped waiting for the server. It may still do this, so look before you ask again.";
  for (const request of overdue) request.abort(new PolpoError("aborted", message));
}
