import { matchesEvent } from "../../../domain/events/listening.js";
import type { StreamGap } from "../../../domain/events/streams.js";
import type { Api } from "../../../operations/registry.js";
import { CHUNK_BYTES, type Feed } from "./connections.js";
import { eventFrame, type Frame, frame } from "./frame.js";
import { type EventHub, PAGE_EVENTS } from "./hub.js";
import type { EventQuery } from "./query.js";

const GAP = "stream:gap";

/**
 * A client's events. Its place is one `seq`, which only moves on: it reads from the store while that lies below what
 * the hub holds, and from the hub otherwise. So nothing is missed or doubled where the two meet.
 */
export async function eventFeed(api: Api, hub: EventHub, query: EventQuery, signal: AbortSignal): Promise<Feed> {
  const newest = await hub.join(signal);
  let after = query.after ?? newest;
  let told = query.after;
  let isLost = after > newest;
  let { epoch, end: position } = hub;
  /** Events that are not stored are of no use to a client that came after them. */
  const joinedAt = position;
  if (after < hub.head) position = hub.first;
  let chunk: Uint8Array[] = [];
  let bytes = 0;

  const wants = (type: string) => query.types?.some((pattern) => matchesEvent(pattern, type)) ?? true;

  function send({ named, unnamed }: Frame, seq: number | undefined): void {
    chunk.push(query.unnamed ? unnamed : named);
    bytes += named.length;
    told = seq ?? told;
  }

  function skip(reason: StreamGap["reason"], resumesAfter: number): void {
    const data: StreamGap = { reason, after, resumesAfter };
    send(frame(GAP, resumesAfter, { at: new Date().toISOString(), type: GAP, data }), resumesAfter);
    after = resumesAfter;
  }

  /** Unfiltered, since only then does a jump in `seq` mean that events are gone. */
  async function readStore(): Promise<void> {
    const { floor } = hub;
    const events = await api.events.list({ after, limit: Math.min(PAGE_EVENTS, floor - after) }, { signal });
    if (events.length === 0) skip("pruned", floor);
    for (const event of events) {
      if (bytes >= CHUNK_BYTES) return;
      if (event.seq > after + 1) skip("pruned", event.seq - 1);
      if (wants(event.type)) send(eventFrame(event), event.seq);
      after = event.seq;
    }
  }

  function readHub(): void {
    for (position = Math.max(position, hub.first); bytes < CHUNK_BYTES; position++) {
      const entry = hub.at(position);
      if (!entry) return;
      if (entry.seq === undefined ? position < joinedAt : entry.seq <= after) continue;
      if (wants(entry.type)) send(entry, entry.seq);
      after = entry.seq ?? after;
    }
  }

  return {
    async read() {
      if (isLost || epoch !== hub.epoch) skip("future", isLost ? newest : hub.floor);
      [isLost, epoch] = [false, hub.epoch];
      while (bytes === 0 && after < hub.floor) {
        await readStore();
        // A filter may pass over a long history, and other work goes on meanwhile.
        if (bytes === 0) await new Promise(setImmediate);
      }
      if (after >= hub.floor) readHub();
      const frames = chunk;
      [chunk, bytes] = [[], 0];
      return frames;
    },
    watch: (wake) => hub.watch(wake),
    takePosition() {
      if (told === after) return undefined;
      told = after;
      return String(after);
    },
  };
}
