const MAX_TEXT = 500;
const MAX_ITEMS = 20;
const MAX_DEPTH = 8;
/** Characters in all, roughly. */
const MAX_TOTAL = 16_000;
/** What a value costs besides its text. */
const OVERHEAD = 8;

/** A copy of JSON-like data that is small enough to send on every transition. Redact first. */
export function cut(data: unknown): unknown {
  let left = MAX_TOTAL;

  function text(whole: string): string {
    const kept = whole.slice(0, Math.max(0, Math.min(MAX_TEXT, left)));
    left -= kept.length;
    return kept === whole ? whole : `${kept}… (${whole.length} characters)`;
  }

  function walk(value: unknown, depth: number): unknown {
    left -= OVERHEAD;
    if (typeof value === "string") return text(value);
    if (value instanceof Error) return text(value.message);
    if (typeof value !== "object" || value === null) return value;
    if (depth > MAX_DEPTH) return "…";
    const entries = Object.entries(value);
    const kept: [string, unknown][] = [];
    for (const [key, item] of Array.isArray(value) ? entries.slice(0, MAX_ITEMS) : entries) {
      if (left <= 0) break;
      kept.push([text(key), walk(item, depth + 1)]);
    }
    if (kept.length < entries.length) kept.push(["…", `… ${entries.length - kept.length} more`]);
    return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
  }

  return walk(data, 0);
}
