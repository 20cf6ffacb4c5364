import * as z from "zod";
import { addUsage, NO_USAGE, type Usage } from "../domain/usage.js";
import type { Core } from "./core.js";

const RECORD_ID = "ledger";
const placeSchema = z.object({ cursor: z.string() });

/** Carries the ledger's entries over to their tasks. Its place in the ledger is stored with them, so each counts once. */
export class Spend {
  readonly #core: Core;
  #cursor: string | undefined;

  constructor(core: Core) {
    this.#core = core;
  }

  async load(): Promise<void> {
    const { store, ledger } = this.#core.ports;
    const place = placeSchema.safeParse((await store.get("meta", RECORD_ID))?.value);
    // With the place lost, to read from the start would count everything again.
    if (place.success) this.#cursor = place.data.cursor;
    else this.#moveTo((await ledger.read()).cursor);
  }

  /** Call through `core.exclusive`. */
  async collect(): Promise<void> {
    const { entries, cursor } = await this.#core.ports.ledger.read(this.#cursor);
    if (entries.length === 0) return;
    const byTask = new Map<string, Usage>();
    for (const entry of entries) {
      if (entry.taskId) byTask.set(entry.taskId, addUsage(byTask.get(entry.taskId) ?? NO_USAGE, entry));
    }
    for (const record of await this.#core.tasks.findAll([...byTask.keys()])) {
      this.#core.tasks.tell(record, { type: "SPENT", usage: byTask.get(record.id) ?? NO_USAGE });
    }
    this.#moveTo(cursor);
  }

  #moveTo(cursor: string): void {
    this.#cursor = cursor;
    this.#core.writer.put({ collection: "meta", record: { id: RECORD_ID, status: "current", value: { cursor } } });
  }
}
