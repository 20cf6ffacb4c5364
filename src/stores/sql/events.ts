// Imports optional packages: load it through `withDrivers`.
import { and, eq, getTableColumns, gt, gte, lte, or, sql } from "drizzle-orm";
import { storedEventSchema } from "../../domain/events/events.js";
import type { Damage, Freed } from "../../domain/ports/store.js";
import { FORMAT_VERSION } from "../../domain/storage/format.js";
import { iso } from "../../lib/time.js";
import type { LoggedEvent } from "../file/event-log.js";
import { parseJson, refuseNewerFormat } from "../reading.js";
import { saveDamagedRow } from "./damage.js";
import { clampCount, comparable, type Database, type Executor, insert, replacing, select } from "./database.js";

/** The counter that remembers the newest `seq` once its event may be gone. */
const LAST_SEQ = "events/last";

export type EventRow = Database["tables"]["events"]["$inferSelect"];

/** The events after `after`, up to and with `last`. */
export interface Span {
  after: number;
  last: number;
}

export class EventRows {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** From just before the oldest event to the newest `seq` ever given. */
  async span(): Promise<Span> {
    const { events, counters } = this.#database.tables;
    const [row] = await this.#database.run(
      sql`SELECT (SELECT min(${events.seq}) FROM ${events}) AS oldest, (SELECT max(${events.seq}) FROM ${events}) AS newest,
        (SELECT ${counters.value} FROM ${counters} WHERE ${eq(counters.name, LAST_SEQ)}) AS kept`,
    );
    const last = Math.max(Number(row?.newest ?? 0), Number(row?.kept ?? 0));
    return { after: Number(row?.oldest ?? last + 1) - 1, last };
  }

  read(span: Span, { limit, types }: { limit: number; types?: string[] | undefined }): Promise<EventRow[]> {
    const { events } = this.#database.tables;
    const matches = types?.map(comparable).map((pattern) => {
      const start = pattern.slice(0, -1);
      return pattern.endsWith("*")
        ? sql`substr(${events.type}, 1, ${start.length}) = ${start}`
        : eq(events.type, pattern);
    });
    const where = and(this.#within(span), matches && or(sql`false`, ...matches));
    const rest = sql`FROM ${events} WHERE ${where} ORDER BY ${events.seq} LIMIT ${clampCount(limit)}`;
    return select(this.#database, getTableColumns(events), rest);
  }

  /** Undefined for a damaged row. Throws `newer_format`. */
  decode({ format, data, ...head }: EventRow): LoggedEvent | undefined {
    refuseNewerFormat(this.about(head), format);
    return storedEventSchema.safeParse({ ...head, data: parseJson(data) }).data;
  }

  about({ seq }: { seq: number }): string {
    return `Event ${seq} of ${this.#database.name}`;
  }

  append(tx: Executor, events: LoggedEvent[]): Promise<void> {
    const rows = events.map((event) => ({ ...event, format: FORMAT_VERSION, data: JSON.stringify(event.data) }));
    return insert(tx, this.#database.tables.events, rows);
  }

  /** Must go with every removal, so that no `seq` is given twice. */
  rememberLast(tx: Executor, value: number): Promise<void> {
    const { counters } = this.#database.tables;
    return insert(tx, counters, [{ name: LAST_SEQ, value }], replacing([counters.name], [counters.value]));
  }

  /** Moves a damaged row to a file, unless another reader has. */
  async setAside(tx: Executor, row: EventRow, stateDir: string): Promise<Damage[]> {
    const { events } = this.#database.tables;
    const removed = await tx.run(sql`DELETE FROM ${events} WHERE ${eq(events.seq, row.seq)} RETURNING seq`);
    if (removed.length === 0) return [];
    return [
      {
        message: `${this.about(row)} is damaged. It was moved to ${saveDamagedRow(stateDir, `event-${row.seq}`, row)}.`,
      },
    ];
  }

  /** The part of the span before its first event from `before` on, with what it holds. */
  async olderPart(span: Span, before: number): Promise<Span & Freed> {
    const { events } = this.#database.tables;
    const time = iso(before);
    const isNewer = and(this.#within(span), gte(events.at, time));
    const rest = sql`FROM ${events} WHERE ${isNewer} ORDER BY ${events.seq} LIMIT 1`;
    const [newer] = await select(this.#database, { seq: events.seq }, rest);
    const part = { after: span.after, last: newer ? newer.seq - 1 : span.last };
    const size = sql`octet_length(${events.at}) + octet_length(${events.type}) + octet_length(${events.data})`;
    const [row] = await this.#database.run(
      sql`SELECT count(*) AS count, sum(${size}) AS bytes FROM ${events} WHERE ${this.#within(part)}`,
    );
    return { ...part, count: Number(row?.count), bytes: Number(row?.bytes ?? 0) };
  }

  async remove(tx: Executor, span: Span): Promise<void> {
    await tx.run(sql`DELETE FROM ${this.#database.tables.events} WHERE ${this.#within(span)}`);
  }

  #within({ after, last }: Span) {
    const { seq } = this.#database.tables.events;
    return and(gt(seq, after), lte(seq, last));
  }
}
