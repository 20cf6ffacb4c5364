import type { Line } from "../cli/lines.js";
import type { Size } from "../cli/run/screen.js";
import { wrap } from "./text.js";

/** Where a key takes a position, or undefined if it is not a key that moves. */
function moved(key: string, at: number, page: number, last: number): number | undefined {
  const steps: Record<string, number> = {
    up: -1,
    k: -1,
    down: 1,
    j: 1,
    pageup: -page,
    pagedown: page,
    home: -Infinity,
    g: -Infinity,
    end: Infinity,
    G: Infinity,
  };
  const step = steps[key];
  return step === undefined ? undefined : Math.max(0, Math.min(last, at + step));
}

/** A window on text. One that `follows` stays at the end as the text grows, unless it has been scrolled back. */
export class Pager {
  readonly #follows: boolean;
  #wrapped = new WeakMap<Line[], Line[]>();
  #size: Size = { columns: 0, rows: 0 };
  #total = 0;
  #top: number;

  constructor({ follows = false } = {}) {
    this.#follows = follows;
    this.#top = follows ? Infinity : 0;
  }

  /** Each of `blocks` is wrapped once for a width, so it must not change. */
  show(blocks: Line[][], size: Size): Line[] {
    if (size.columns !== this.#size.columns) this.#wrapped = new WeakMap();
    this.#size = { ...size, rows: Math.max(0, size.rows) };
    const wrapped = blocks.map((block) => {
      const rows = this.#wrapped.get(block) ?? block.flatMap((line) => wrap(line, size.columns));
      this.#wrapped.set(block, rows);
      return rows;
    });
    this.#total = wrapped.reduce((sum, rows) => sum + rows.length, 0);
    let from = this.#first;
    return wrapped.flatMap((rows) => {
      const shown = rows.slice(Math.max(0, from), Math.max(0, from + this.#size.rows));
      from -= rows.length;
      return shown;
    });
  }

  /** How much is out of sight below. */
  get remark(): string {
    return this.#first < this.#last ? `${this.#last - this.#first} more below` : "";
  }

  press(key: string): void {
    const top = moved(key, this.#first, Math.max(1, this.#size.rows - 1), this.#last);
    if (top !== undefined) this.#top = this.#follows && top === this.#last ? Infinity : top;
  }

  get #first(): number {
    return Math.min(this.#top, this.#last);
  }

  get #last(): number {
    return Math.max(0, this.#total - this.#size.rows);
  }
}

/** A window on a list. The selection is an id, so it stays with its item when the list shifts. */
export class Picker<Item extends { id: string }> {
  id: string | undefined;
  #top = 0;
  #rows = 1;

  indexIn(items: Item[]): number {
    return items.findIndex(({ id }) => id === this.id);
  }

  show(items: Item[], rows: number, line: (item: Item, isSelected: boolean) => Line): Line[] {
    const at = this.indexIn(items);
    this.#rows = rows;
    if (at >= 0) this.#top = Math.max(Math.min(this.#top, at), at - rows + 1);
    this.#top = Math.max(0, Math.min(this.#top, items.length - rows));
    return items.slice(this.#top, this.#top + rows).map((item) => line(item, item.id === this.id));
  }

  press(key: string, items: Item[]): void {
    const at = moved(key, this.indexIn(items), this.#rows, items.length - 1);
    if (at !== undefined) this.id = items[at]?.id ?? this.id;
  }
}
