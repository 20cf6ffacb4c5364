import { createWebSocketReceiver, type StatelyInspectionEvent } from "@statelyai/inspect";

/** Watches a relay through the package's own receiver. It ends when the relay does. */
export function watch(link: string) {
  const seen: StatelyInspectionEvent[] = [];
  createWebSocketReceiver({ server: link.replace("http:", "ws:") }).subscribe((event) => seen.push(event));
  return { seen, lines: () => seen.map(lineOf) };
}

/** Such as `task: a = "done"`, `supervisor > task: a START` or `supervisor + task: a`. */
export function lineOf(event: StatelyInspectionEvent) {
  const short = (name = "") => name.replace(/ \(.*/, "");
  if (event.type === "@xstate.actor") return `${short(event.parentId)} + ${short(event.name)}`;
  if (event.type === "@xstate.event") return `${short(event.sourceId)} > ${short(event.sessionId)} ${event.event.type}`;
  return `${short(event.sessionId)} = ${JSON.stringify((event.snapshot as { value?: unknown }).value)}`;
}

export const linkIn = (text: string) => /Inspector: (\S+)/.exec(text)?.[1] ?? "";
