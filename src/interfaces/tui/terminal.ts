import { emitKeypressEvents, type Interface, type Key as Keypress } from "node:readline";
import type { Size } from "../cli/run/screen.js";
import type { Key } from "./view.js";

// The alternate screen, no cursor, no wrapping (a terminal may measure a character otherwise than we do), marked pastes.
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const LEAVE = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";
/** How long a lone Esc may still turn out to be the start of an arrow key. */
const ESCAPE_MS = 50;

interface Listeners {
  key(key: Key): void;
  resize(): void;
  gone(): void;
}

/** The keyboard and the screen, from `open` until `close` or the end of the process. */
export class Terminal {
  #rows: string[] = [];
  #painted: string[] = [];
  #paste: string | undefined;
  #on: Listeners | undefined;

  get size(): Size {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  open(on: Listeners): void {
    this.#on = on;
    emitKeypressEvents(process.stdin, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
    process.stdin.on("keypress", this.#hear).on("end", on.gone).on("error", on.gone).resume();
    process.stdout.on("resize", this.#repaint);
    process.on("SIGCONT", this.#take).on("exit", this.close);
    // Node prints an uncaught error after this, so it lands on the screen that stays.
    process.on("uncaughtExceptionMonitor", this.close);
    this.#take();
  }

  /** Writes the rows that differ, each at its own place, so that nothing flickers or scrolls. */
  paint(rows: string[]): void {
    this.#rows = rows;
    if (!this.#on) return;
    const shown = Array.from({ length: this.size.rows }, (_, at) => rows[at] ?? "");
    const changes = shown.map((row, at) => (row === this.#painted[at] ? "" : `\x1b[${at + 1};1H\x1b[2K${row}`));
    this.#painted = shown;
    if (changes.some(Boolean)) process.stdout.write(changes.join(""));
  }

  readonly close = (): void => {
    if (!this.#on) return;
    this.#on = undefined;
    process.stdin.off("keypress", this.#hear).pause();
    process.stdout.off("resize", this.#repaint);
    process.off("SIGCONT", this.#take).off("exit", this.close).off("uncaughtExceptionMonitor", this.close);
    this.#giveBack();
  };

  readonly #take = (): void => {
    // Off first: after a suspension Node believes the mode unchanged, whatever the shell has made of it.
    process.stdin.setRawMode(false).setRawMode(true);
    process.stdout.write(ENTER);
    this.#repaint();
  };

  #giveBack(): void {
    process.stdout.write(LEAVE);
    process.stdin.setRawMode(false);
  }

  readonly #repaint = (): void => {
    this.#painted = [];
    this.paint(this.#rows);
    this.#on?.resize();
  };

  readonly #hear = (text: string | undefined, press: Keypress): void => {
    const name = nameOf(text, press);
    if (name === "paste-start") this.#paste = "";
    else if (name === "paste-end") {
      this.#on?.key({ name: "paste", text: this.#paste, press: {} });
      this.#paste = undefined;
    } else if (this.#paste !== undefined && name !== "ctrl-c") this.#paste += text ?? "";
    else if (name === "ctrl-l") this.#repaint();
    else if (name === "ctrl-z") {
      this.#giveBack();
      // To the whole job, as the terminal would send it. This returns once the job goes on, or if it cannot stop.
      process.kill(0, "SIGTSTP");
      this.#take();
    } else this.#on?.key({ name, text: name === text ? text : undefined, press });
  };
}

function nameOf(text: string | undefined, { name = "", ctrl, meta, shift }: Keypress): string {
  if (ctrl) return `ctrl-${name}`;
  if (meta && name !== "escape") return `alt-${name}`;
  if (name === "tab" && shift) return "shift-tab";
  if (name === "enter") return "return";
  return text && !/\p{Cc}/u.test(text) ? text : name;
}
