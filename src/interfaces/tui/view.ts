// What the screens have in common.
import type { Key as Keypress } from "node:readline";
import type { Orchestrator } from "../../operations/orchestrator.js";
import type { Line } from "../cli/lines.js";
import type { Size } from "../cli/run/screen.js";
import type { Feed } from "./feed.js";

/** A question must have been on the screen this long before a key answers it. An earlier key was typed ahead. */
export const READING_MS = 400;

export interface Key {
  /** The character itself, or a name such as `up`, `ctrl-c` or `paste`. */
  name: string;
  /** What it would type. */
  text?: string;
  press: Keypress;
}

export interface Context {
  polpo: Orchestrator;
  feed: Feed;
  /** Aborts when the TUI ends. */
  signal: AbortSignal;
  /** Asks for a new frame. */
  changed(): void;
}

/** A question at the foot of the screen. `act` is bound to its subject, whatever is selected by then. */
export interface Question {
  text: string;
  /** A `y`, or a line of text. */
  takes: "yes" | "text" | "optional text";
  /** Resolves with what to tell the person. */
  act(text: string): Promise<string>;
}

export interface Pane {
  columns: number;
  lines: Line[];
}

export type Legend = [key: string, does: string][];

export interface View {
  /** Panes, side by side. */
  draw(size: Size): Pane[];
  /** The most useful first. */
  legend(): Legend;
  /** May return a question to ask, or a remark to show. */
  press(key: Key): Question | string | undefined;
}
