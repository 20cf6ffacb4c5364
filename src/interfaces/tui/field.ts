import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { type Line, neutralise } from "../cli/lines.js";
import { charactersOf, widthOf } from "./text.js";
import type { Key } from "./view.js";

const EDITING = /^(left|right|home|end|backspace|delete|ctrl-([abefhkuw]|left|right)|alt-([bdf]|backspace))$/;
/** Stands for a pasted line break, which readline would take for Enter. */
const BREAK = "\u2424";

/** A line of text, edited with readline's keys. */
export class Field {
  readonly #editor = createInterface({ input: new PassThrough(), terminal: true, historySize: 0 });

  get text(): string {
    return this.#editor.line.replaceAll(BREAK, "\n").trim();
  }

  press({ name, text, press }: Key): void {
    if (text) this.#editor.write(neutralise(text.replace(/\r\n?|\n/g, BREAK)));
    else if (EDITING.test(name)) this.#editor.write(null, press);
  }

  clear(): void {
    for (const name of ["e", "u"]) this.#editor.write(null, { ctrl: true, name });
  }

  /** The part around the cursor that fits in `columns`. */
  line(columns: number): Line {
    const { line, cursor } = this.#editor;
    const before = charactersOf(line.slice(Math.max(0, cursor - 2 * columns), cursor).replaceAll("\t", " "));
    let excess = widthOf(before.join("")) - (columns - 4);
    while (excess > 0 && before.length > 0) excess -= widthOf(before.shift() ?? "");
    return ["> ", before.join(""), "█", line.slice(cursor, cursor + 2 * columns)];
  }
}
