// Everything for a terminal is built as lines of spans, and `render` is the only way from those to text.
// So no title, path or model output can carry an escape sequence or forge a line.
import { stripVTControlCharacters } from "node:util";

const TONES = { good: 32, bad: 31, warn: 33, busy: 36, dim: 2, bold: 1 } as const;
export type Tone = keyof typeof TONES;

export type Span = string | { text: string; tone: Tone };
export type Line = Span | Span[];

/** Controls but for tab, the line separators, and the marks that reorder text. */
const UNSAFE = /(?!\t)[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

export function render(line: Line, color: boolean): string {
  return spansOf(line)
    .map((span) => {
      const text = neutralise(textOf(span));
      return color && typeof span !== "string" ? `\x1b[${TONES[span.tone]}m${text}\x1b[0m` : text;
    })
    .join("");
}

/** `text` on one line, without escape sequences, and with a visible mark for any other control character. */
export function neutralise(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[\r\n]+/g, " ")
    .replace(UNSAFE, "\ufffd");
}

/** JSON that is safe to print: `JSON.stringify` alone lets C1 controls and reordering marks through. */
export function toJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(UNSAFE, (char) =>
    char === "\n" ? char : `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Text that may have many lines. */
export function block(text: string, indent = ""): string[] {
  const trimmed = text.trimEnd();
  return trimmed === "" ? [] : trimmed.split(/\r\n|\r|\n/).map((line) => indent + line);
}

const MAX_COLUMN = 48;

/** Rows in aligned columns. A very long cell pushes its own row out rather than widening all of them. */
export function table(rows: Span[][], widthOf: (text: string) => number = (text) => text.length): Line[] {
  const sizes = rows.map((row) => row.map((cell) => widthOf(neutralise(textOf(cell)))));
  const widths: number[] = [];
  for (const row of sizes) {
    for (const [at, size] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, Math.min(size, MAX_COLUMN));
  }
  return rows.map((row, index) => {
    const last = row.findLastIndex((cell) => textOf(cell) !== "");
    const gap = (at: number) => " ".repeat(Math.max(0, (widths[at] ?? 0) - (sizes[index]?.[at] ?? 0)) + 2);
    return row.slice(0, last + 1).flatMap((cell, at) => (at === last ? [cell] : [cell, gap(at)]));
  });
}

/** A table under a header, or `empty` if it has no rows. */
export function listing(header: string[], rows: Span[][], empty: string): Line[] {
  return rows.length === 0 ? [empty] : table([header.map(dim), ...rows]);
}

/** Lines under a heading, or nothing if there are none. */
export function section(heading: string, lines: Line[]): Line[] {
  return lines.length === 0 ? [] : ["", bold(heading), ...indented(lines)];
}

export function indented(lines: Line[]): Line[] {
  return lines.map((line) => ["  ", ...spansOf(line)]);
}

export function dim(text: string): Span {
  return { text, tone: "dim" };
}

export function bold(text: string): Span {
  return { text, tone: "bold" };
}

export function spansOf(line: Line): Span[] {
  return Array.isArray(line) ? line : [line];
}

export function textOf(span: Span): string {
  return typeof span === "string" ? span : span.text;
}
