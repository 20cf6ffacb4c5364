import { createInterface, type Interface } from "node:readline";
import { Writable } from "node:stream";
import stringWidth from "string-width";

/** Reads lines from the terminal with readline's editing keys, but leaves the drawing to the caller. */
export class LineInput {
  readonly #reader: Interface;
  readonly #onChange: () => void;

  constructor(on: { line(text: string): void; change(): void; end(): void }) {
    const output = new Writable({ write: (_chunk, _encoding, done) => done() });
    this.#onChange = on.change;
    this.#reader = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 })
      .on("line", on.line)
      .on("close", on.end)
      .on("error", on.end)
      // In raw mode the terminal sends no signal of its own.
      .on("SIGINT", () => process.kill(process.pid, "SIGINT"))
      .on("SIGCONT", () => this.#reader.resume());
    process.stdin.on("keypress", on.change);
  }

  /** The part of the line around the cursor that fits in `columns`, with the cursor drawn in. */
  visible(columns: number): string {
    const { line, cursor } = this.#reader;
    const before = [...line.slice(Math.max(0, cursor - columns), cursor)];
    while (before.length > 0 && stringWidth(before.join("")) > columns - 2) before.shift();
    return `${before.join("")}█${line.slice(cursor)}`;
  }

  clear(): void {
    this.#reader.write(null, { ctrl: true, name: "e" });
    this.#reader.write(null, { ctrl: true, name: "u" });
  }

  close(): void {
    process.stdin.off("keypress", this.#onChange);
    this.#reader.removeAllListeners("close").close();
  }
}
