import stringWidth from "string-width";
import { type Line, neutralise, render, type Span, spansOf, textOf } from "../lines.js";
import { usesColor } from "../output.js";

export interface Size {
  columns: number;
  rows: number;
}

const HIDE_CURSOR = "\x1b[?25l";
const SHOW_CURSOR = "\x1b[?25h";
const ERASE_BELOW = "\r\x1b[J";
// A terminal may measure a character otherwise than we do. With wrapping off, that cannot shift the region.
const WRAP_OFF = "\x1b[?7l";
const WRAP_ON = "\x1b[?7h";

/**
 * A region that is drawn again and again, under lines that scroll away as usual. The cursor rests at the region's
 * top, so erasing needs no count of its rows, which a resize would make wrong.
 */
export class Screen {
  readonly #stream: NodeJS.WriteStream;
  readonly #draw: (size: Size) => Line[];
  #drawn = "";
  #closed = false;

  constructor(stream: NodeJS.WriteStream, draw: (size: Size) => Line[]) {
    this.#stream = stream;
    this.#draw = draw;
    stream.on("resize", this.#redraw);
    process.on("SIGCONT", this.#redraw);
    process.on("exit", this.close);
  }

  /** Prints `lines` for good, and brings the region up to date. */
  print(lines: Line[]): void {
    if (this.#closed) return;
    const color = usesColor(this.#stream);
    // The last column and row stay free: writing there makes terminals wrap or scroll.
    const columns = Math.max(1, (this.#stream.columns || 80) - 1);
    const rows = Math.max(1, (this.#stream.rows || 24) - 1);
    const region = this.#draw({ columns, rows }).slice(-rows);
    const drawn = region.map((line) => render(clipLine(line, columns), color)).join("\n");
    if (lines.length === 0 && drawn === this.#drawn) return;
    this.#drawn = drawn;
    const kept = lines.map((line) => `${render(line, color)}\n`).join("");
    const back = region.length > 1 ? `\x1b[${region.length - 1}A` : "";
    this.#stream.write(`${HIDE_CURSOR}${ERASE_BELOW}${kept}${WRAP_OFF}${drawn}${WRAP_ON}${back}\r`);
  }

  readonly close = (): void => {
    if (this.#closed) return;
    this.#closed = true;
    this.#stream.off("resize", this.#redraw);
    process.off("SIGCONT", this.#redraw);
    process.off("exit", this.close);
    this.#stream.write(`${ERASE_BELOW}${SHOW_CURSOR}`);
  };

  readonly #redraw = (): void => {
    this.#drawn = "";
    this.print([]);
  };
}

function clipLine(line: Line, columns: number): Span[] {
  let room = columns;
  return spansOf(line).map((span) => {
    const text = clip(textOf(span), room);
    room -= stringWidth(text);
    return typeof span === "string" ? text : { ...span, text };
  });
}

const graphemes = new Intl.Segmenter();
/** Bounds the work on a huge text. Only a pile of combining marks has more code units than this to a column. */
const MAX_UNITS_PER_COLUMN = 16;

/** `text`, made safe, in at most `columns` columns. */
export function clip(text: string, columns: number): string {
  if (columns <= 0) return "";
  const safe = neutralise(text.slice(0, columns * MAX_UNITS_PER_COLUMN)).replaceAll("\t", " ");
  if (stringWidth(safe) <= columns) return safe;
  let kept = "";
  let room = columns - 1;
  for (const { segment } of graphemes.segment(safe)) {
    room -= stringWidth(segment);
    if (room < 0) break;
    kept += segment;
  }
  return `${kept}…`;
}
