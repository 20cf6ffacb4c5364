// How events reach listeners, in the library and in the client alike. The client loads no schema, so this imports only types.

/** A listener of any pattern. Its own type says which events it takes, and its pattern sees to it that it gets no other. */
export type AnyListener = (data: never, event: never) => unknown;

/** Whether `type` is `pattern`, or falls under one such as `task:*` or `*`. */
export function matchesEvent(pattern: string, type: string): boolean {
  return pattern.endsWith("*") ? type.startsWith(pattern.slice(0, -1)) : pattern === type;
}

/** Calls a listener with a copy of its own, since an event shares objects with others' state. */
export function callListener<Event extends { data: unknown }>(listener: AnyListener, event: Event): unknown {
  const own = structuredClone(event);
  return (listener as (data: unknown, event: Event) => unknown)(own.data, own);
}
