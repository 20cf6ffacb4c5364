const COLOUR = /\p{Cc}\[[\d;]*m/gu;
const UNSAFE = /(?![\t\n\r])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Data whose texts hold no colour codes, and a visible mark for each character that could hide or reorder others. */
export function legible<T>(value: T): T {
  if (typeof value === "string") return value.replace(COLOUR, "").replace(UNSAFE, "\ufffd") as T;
  if (Array.isArray(value)) return value.map(legible) as T;
  if (typeof value !== "object" || value === null || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, legible(part)])) as T;
}
