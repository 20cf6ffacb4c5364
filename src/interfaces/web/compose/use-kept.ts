import { useSyncExternalStore } from "react";
import { createNotifier } from "../live/notifier.js";
import * as storage from "../live/storage.js";

/** Also holds what the browser's storage has no room for. */
const texts = new Map<string, string | undefined>();
const { subscribe, notify } = createNotifier();

/** Typed text that outlasts navigation and a reload of this tab. Setting `undefined` forgets it. */
export function useKept(key: string): [string | undefined, (text: string | undefined) => void] {
  return [useSyncExternalStore(subscribe, () => kept(key)), (text) => keep(key, text)];
}

export function kept(key: string): string | undefined {
  if (!texts.has(key)) texts.set(key, storage.recall("sessionStorage", `typed-${key}`));
  return texts.get(key);
}

export function keep(key: string, text: string | undefined): void {
  texts.set(key, text);
  // Removed first, so that an older text does not come back when the newer one does not fit.
  for (const value of [undefined, text]) storage.keep("sessionStorage", `typed-${key}`, value);
  notify();
}
