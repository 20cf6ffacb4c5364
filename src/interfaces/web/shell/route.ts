// Routes live in the fragment, so the pages work under any prefix and need nothing of the server.
import { useSyncExternalStore } from "react";

/** `href("tasks", id)` is `#/tasks/<id>`. */
export function href(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function navigate(...parts: string[]): void {
  location.hash = href(...parts);
}

export function useRoute(): string[] {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  try {
    return hash.startsWith("#/") ? hash.slice(2).split("/").filter(Boolean).map(decodeURIComponent) : [];
  } catch {
    return [hash];
  }
}

function subscribe(onChange: () => void): () => void {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}
