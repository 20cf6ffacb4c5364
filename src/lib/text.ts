/** At most `limit` characters of `text`: its start and its end, with the cut marked. */
export function excerpt(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const mark = `\n[... ${text.length - limit} characters cut ...]\n`;
  const head = Math.max(0, Math.floor((limit - mark.length) / 3));
  const tail = Math.max(0, limit - mark.length - head);
  return wellFormed(text.slice(0, head) + mark + text.slice(text.length - tail));
}

/** `text` on one line of at most `limit` characters. */
export function oneLine(text: string, limit: number): string {
  const line = text
    .slice(0, limit * 8)
    .replace(/\s+/g, " ")
    .trim();
  return line.length <= limit ? line : `${wellFormed(line.slice(0, limit - 1))}…`;
}

/** Drops the halves of surrogate pairs that a cut leaves behind: providers reject them. */
function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "");
}

/** The lines that are not blank, each trimmed. */
export function trimmedLines(text: string): string[] {
  return text.split("\n").flatMap((line) => line.trim() || []);
}

export function capitalised(text: string): string {
  return text.replace(/^./, (letter) => letter.toUpperCase());
}

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : many}`;
}

/** The first `limit` names, such as `a, b and 3 more`. */
export function shortList(names: string[], limit: number): string {
  return names.slice(0, limit).join(", ") + (names.length > limit ? ` and ${names.length - limit} more` : "");
}

/** Such as `450ms`, `12s`, `3m 5s` or `2h 10m`. */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const [large, small, units] =
    seconds < 3600 ? [seconds / 60, seconds % 60, "ms"] : [seconds / 3600, (seconds / 60) % 60, "hm"];
  return `${Math.floor(large)}${units[0]}${small >= 1 ? ` ${Math.floor(small)}${units[1]}` : ""}`;
}
