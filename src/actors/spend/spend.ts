import * as z from "zod";
import type { MissionRecord } from "../../domain/missions/mission.js";
import type { Ledger } from "../../domain/ports/ledger.js";
import type { Store } from "../../domain/ports/store.js";
import { addSpent, dayOf, NOTHING_SPENT, type Spent, spentSchema } from "../../domain/spend/allowance.js";
import type { LedgerEntry } from "../../domain/spend/ledger-entry.js";
import { addUsage, NO_USAGE, type Usage } from "../../domain/spend/usage.js";
import type { TaskSpec } from "../../domain/tasks/task.js";
import { groupBy } from "../../lib/lists.js";
import type { MissionPool } from "../missions/mission-pool.js";
import type { TaskPool } from "../tasks/task-pool.js";
import type { Writer } from "../writer.js";

type Deps = { writer: Writer; tasks: TaskPool; missions: MissionPool; store: Store; ledger: Ledger };

const RECORD_ID = "ledger";
export const ledgerPlaceSchema = z.object({
  cursor: z.string().optional(),
  /** In place of `cursor`, for ledgers that have ids. */
  cursors: z.record(z.string(), z.string()).optional(),
  day: z.object({ id: z.string(), spent: spentSchema }).optional(),
});

/**
 * Carries the ledger's entries over to their tasks and their day. Its place in the ledger is stored with them, so each
 * counts once. Days follow the host's clock, as runners do.
 */
export class Spend {
  readonly #deps: Deps;
  #place: z.infer<typeof ledgerPlaceSchema> = {};

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** Every sum that the supervisor holds is the sum up to here. */
  get cursor(): string | undefined {
    const { id } = this.#deps.ledger;
    return id === undefined ? this.#place.cursor : this.#place.cursors?.[id];
  }

  spentOn(day: string): Spent {
    return this.#place.day?.id === day ? this.#place.day.spent : NOTHING_SPENT;
  }

  async load(): Promise<void> {
    const { store, ledger } = this.#deps;
    const place = ledgerPlaceSchema.safeParse((await store.get("meta", RECORD_ID))?.value);
    // With the place lost, to read from the start would count everything again for the tasks. The day's sum is lost too.
    if (place.success) this.#place = place.data;
    else this.#moveOn(await ledger.read());
    // After a move to another store or folder, the sums hold all that there is.
    if (this.cursor === undefined) this.#moveOn({ ...(await ledger.read()), entries: [] });
  }

  /** `around` gets the tasks that have spent, and must call `book` at once. */
  async collect(around: (specs: TaskSpec[], book: () => void) => void): Promise<void> {
    const { ledger, tasks, missions } = this.#deps;
    const read = await ledger.read(this.cursor);
    if (read.entries.length === 0) return;
    const byTask = groupBy(read.entries, ({ taskId }) => (taskId ? [taskId] : []));
    const records = await tasks.findAll([...byTask.keys()]);
    const specs = records.map(({ snapshot }) => snapshot.context.spec);
    // The runner of a task that was removed books its last call afterwards.
    const present = new Set(records.map(({ id }) => id));
    const late: [MissionRecord, LedgerEntry[]][] = [];
    for (const [taskId, entries] of byTask) {
      const missionId = present.has(taskId) ? undefined : entries[0].missionId;
      const mission = missionId === undefined ? undefined : await missions.find(missionId);
      if (mission) late.push([mission, entries]);
    }
    around(specs, () => {
      for (const record of records) tasks.send(record, { type: "SPENT", ...sumOf(byTask.get(record.id) ?? []) });
      for (const [mission, entries] of late) missions.bookRemoved(mission, sumOf(entries));
      this.#moveOn(read);
    });
  }

  #moveOn({ entries, cursor }: { entries: LedgerEntry[]; cursor: string }): void {
    const id = dayOf(Date.now());
    const spent = entries.filter(({ at }) => dayOf(at) === id).reduce(addSpent, this.spentOn(id));
    const ledgerId = this.#deps.ledger.id;
    const place = ledgerId === undefined ? { cursor } : { cursors: { ...this.#place.cursors, [ledgerId]: cursor } };
    this.#place = { ...place, day: { id, spent } };
    this.#deps.writer.put({ collection: "meta", record: { id: RECORD_ID, status: "current", value: this.#place } });
  }
}

function sumOf(entries: LedgerEntry[]): { usage: Usage; spent: Spent } {
  return { usage: entries.reduce(addUsage, NO_USAGE), spent: entries.reduce(addSpent, NOTHING_SPENT) };
}
