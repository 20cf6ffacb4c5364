// Only PostgreSQL has the queue's tables. This is what it takes to go on without them.
import * as z from "zod";
import { PolpoError } from "../../lib/errors.js";
import type { Item } from "./items.js";
import type { MigrationStore } from "./migration-store.js";

/** The meta record in which `actors/spend/spend.ts` keeps its place. */
const PLACE_ID = "ledger";
const placeSchema = z.looseObject({ cursors: z.object({ queue: z.string() }) });

/** A place in the workers' ledger goes with that ledger. Kept, it would pass over the first calls of a later one. */
export async function* withoutQueuePlace(items: AsyncIterable<Item>): AsyncGenerator<Item> {
  for await (const item of items) {
    const isPlace = item.kind === "record" && item.collection === "meta" && item.record.id === PLACE_ID;
    const place = isPlace && placeSchema.safeParse(item.record.value).data;
    if (!place) yield item;
    else {
      const { cursors: _, ...value } = place;
      yield { ...item, record: { ...item.record, value } };
    }
  }
}

export async function refuseUncounted({ store, queue, name }: MigrationStore): Promise<void> {
  const cursor = placeSchema.safeParse((await store.get("meta", PLACE_ID))?.value).data?.cursors.queue;
  if (cursor === undefined) return;
  const [next] = (await queue?.after({ kind: "row", section: "spend", key: Number(cursor), row: {} })) ?? [];
  if (!next) return;
  throw new PolpoError(
    "conflict",
    `Some model calls in ${name} are not yet counted in the totals. With the settings that use it, start \`polpo run\` once. Then try again.`,
  );
}
