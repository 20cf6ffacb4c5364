import { resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { StoredEvent } from "../../domain/events/events.js";
import { matchesEvent } from "../../domain/events/listening.js";
import { isId, newId } from "../../domain/ids.js";
import type { Change, Damage, Freed, PageQuery, Store } from "../../domain/ports/store.js";
import { COLLECTIONS, type Collection, type RecordOf } from "../../domain/storage/records.js";
import { PolpoError, systemCode } from "../../lib/errors.js";
import { createMutex } from "../../lib/mutex.js";
import { storageFailure, withStorage } from "../failure.js";
import type { RawRecord } from "../records.js";
import { LIVE } from "./buckets.js";
import { Documents } from "./documents.js";
import { EventLog, type LoggedEvent } from "./event-log.js";
import { StateFolder } from "./folder.js";
import { type Entry, encodeEntry, Journal } from "./journal.js";

const IDLE_MS = 500;
const RETRY_MS = 2000;
/** A checkpoint works in slices this long, so that syncing thousands of documents never stalls the supervisor. */
const SLICE_MS = 20;
/** Past the first size of the journal each commit does a slice of a checkpoint; past the second, all of it. */
const LARGE_JOURNAL_BYTES = 1024 * 1024;
const MAX_JOURNAL_BYTES = 64 * 1024 * 1024;

export interface FileStoreOptions {
  onDamage(damage: Damage): void;
  /** Asked before every write. Once it says no, the store writes nothing more, since another process may have it. */
  holdsLock?(): boolean;
}

/** Opens the store under `stateDir`, and finishes what a killed process began. The caller holds the project's lock. */
export async function openFileStore(stateDir: string, options: FileStoreOptions): Promise<Store> {
  const folder = new StateFolder(resolve(stateDir), (damage) => options.onDamage(damage));
  const store = new FileStore(folder, options.holdsLock ?? (() => true));
  await store.recover();
  return store;
}

class FileStore implements Store {
  readonly #folder: StateFolder;
  readonly #holdsLock: () => boolean;
  readonly #journal: Journal;
  readonly #log: EventLog;
  readonly #documents: Record<Collection, Documents>;
  /** lowdb is asynchronous, and no read or checkpoint may come between the steps of a commit. */
  readonly #mutex = createMutex();
  readonly #session = newId("open");
  #commits = 0;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(folder: StateFolder, holdsLock: () => boolean) {
    this.#holdsLock = holdsLock;
    this.#folder = folder;
    this.#journal = new Journal(folder);
    this.#log = new EventLog(folder);
    const collections = (Object.keys(COLLECTIONS) as Collection[]).map((name) => [name, new Documents(folder, name)]);
    this.#documents = Object.fromEntries(collections);
  }

  recover(): Promise<void> {
    return this.#use(async () => {
      this.#folder.prepare();
      const entries = this.#journal.recover();
      for (const entry of entries) this.#stageRecords(entry);
      for (const documents of Object.values(this.#documents)) documents.keepNewerFiles();
      this.#log.recover(entries.flatMap((entry) => entry.events));
      if (entries.length > 0) await this.#catchUp(SLICE_MS);
    });
  }

  async commit(change: Change): Promise<StoredEvent[]> {
    return this.#use(async () => {
      if (change.put.length + change.remove.length + change.events.length === 0) return [];
      this.#needLock();
      const lastSeq = this.#log.lastSeq;
      const { line, entry } = encodeEntry(change, { session: this.#session, n: ++this.#commits }, lastSeq);
      for (const { collection, record } of entry.put) this.#documents[collection].verify(record.id);
      for (const { collection, id } of entry.remove) this.#documents[collection].verify(id);
      this.#journal.append(line);

      this.#stageRecords(entry);
      this.#log.stage(entry.events);
      const { size } = this.#journal;
      await this.#catchUp(size > MAX_JOURNAL_BYTES ? Infinity : size > LARGE_JOURNAL_BYTES ? SLICE_MS : 0);
      return change.events.map((event, index) => ({ ...event, seq: lastSeq + index + 1 }));
    });
  }

  async get<C extends Collection>(collection: C, id: string): Promise<RecordOf<C> | undefined> {
    return (await this.#use(() => this.#records(collection, [id].filter(isId))))[0];
  }

  async getMany<C extends Collection>(collection: C, ids: string[]): Promise<RecordOf<C>[]> {
    return this.#use(() => this.#records(collection, [...new Set(ids)].filter(isId)));
  }

  async live<C extends Collection>(collection: C): Promise<RecordOf<C>[]> {
    return this.#use(() => this.#records(collection, [...this.#documents[collection].ids(LIVE)].sort()));
  }

  async page<C extends Collection>(collection: C, { after, limit, status, order }: PageQuery): Promise<RecordOf<C>[]> {
    return this.#use(() => {
      const documents = this.#documents[collection];
      const ids = (status === undefined ? documents.buckets.all : [documents.buckets.bucketOf(status)])
        .flatMap((bucket) => [...documents.ids(bucket)])
        .filter((id) => after === undefined || (order === "oldest" ? id > after : id < after))
        .sort();
      return this.#records(collection, order === "oldest" ? ids : ids.reverse(), { limit, status });
    });
  }

  async countEnded(collection: Collection): Promise<Record<string, number>> {
    const documents = this.#documents[collection];
    const count = (status: string) => [status, documents.ids(status).size];
    return this.#use(() => Object.fromEntries(documents.buckets.ended.map(count)));
  }

  async events({ after, limit, types }: Parameters<Store["events"]>[0]): Promise<StoredEvent[]> {
    const end = await this.#use(() => this.#log.lastSeq);
    const found: LoggedEvent[] = [];
    for (let seq = Math.max(0, Math.floor(after)); seq < end && found.length < limit; ) {
      const { events, next } = await this.#use(() => this.#log.readOn(seq));
      for (const event of events) if (types?.some((type) => matchesEvent(type, event.type)) ?? true) found.push(event);
      seq = next;
      // A filter may pass over a long log, and other work goes on meanwhile.
      if (seq < end && found.length < limit) await setImmediate();
    }
    return found.slice(0, limit) as StoredEvent[];
  }

  async pruneEvents(options: Parameters<Store["pruneEvents"]>[0]): Promise<Freed> {
    const total = { count: 0, bytes: 0 };
    // After a checkpoint, no replay needs the segments that go.
    await this.#use(() => this.#catchUp(Infinity));
    for (const first of await this.#use(() => this.#log.closedSegments())) {
      const freed = await this.#use(() => this.#log.prune(first, options));
      if (!freed) break;
      total.count += freed.count;
      total.bytes += freed.bytes;
      await setImmediate();
    }
    return total;
  }

  async restoreEvents(events: StoredEvent[], { lastSeq }: { lastSeq: number }): Promise<void> {
    await this.#use(() => {
      this.#needLock();
      const seqs = [this.#log.lastSeq, ...events.map(({ seq }) => seq), lastSeq + 1];
      if (seqs.some((seq, index) => !Number.isSafeInteger(seq) || seq <= (seqs[index - 1] ?? -1))) {
        throw new PolpoError(
          "invalid_input",
          `Events to restore must be in order, above ${seqs[0]} and up to ${lastSeq}.`,
        );
      }
      // The log knows a valid line by its exact text, so the keys go in its order.
      this.#log.restore(
        events.map(({ seq, at, type, data }) => ({ seq, at, type, data: structuredClone(data) })),
        lastSeq,
      );
    });
  }

  lastSeq(): number {
    return this.#log.lastSeq;
  }

  /** A checkpoint that fails here loses nothing: the next open replays the journal. */
  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    await this.#mutex(() => this.#catchUp(Infinity));
    if (this.#holdsLock()) withStorage(this.#folder.dir, () => this.#journal.truncateTornTail());
  }

  #use<T>(work: () => T | Promise<T>): Promise<T> {
    const { dir } = this.#folder;
    if (this.#closed) throw new PolpoError("conflict", `The store in ${dir} is closed. Open it again to use it.`);
    return this.#mutex(work).catch((error) => Promise.reject(storageFailure(dir, error)));
  }

  #needLock(): void {
    if (!this.#holdsLock()) throw new PolpoError("storage_failed", `The lock on ${this.#folder.dir} was deleted.`);
  }

  async #records<C extends Collection>(
    collection: C,
    ids: string[],
    { limit = Infinity, status }: Partial<PageQuery> = {},
  ): Promise<RecordOf<C>[]> {
    const records: RawRecord[] = [];
    for (const id of ids) {
      if (records.length >= limit) break;
      const record = await this.#documents[collection].get(id);
      if (record && (status === undefined || record.status === status)) records.push(record);
    }
    return records as RecordOf<C>[];
  }

  #stageRecords({ commit, put, remove }: Entry): void {
    for (const { collection, record } of put) this.#documents[collection].stage(record.id, { commit, record });
    for (const { collection, id } of remove) this.#documents[collection].stage(id, { commit });
  }

  /** Writes what is staged and spends up to `budgetMs` on a checkpoint. The rest, or a failure, is left to a timer. */
  async #catchUp(budgetMs: number): Promise<void> {
    clearTimeout(this.#timer);
    if (!this.#holdsLock()) return;
    let delay = budgetMs > 0 ? 0 : IDLE_MS;
    try {
      for (const documents of Object.values(this.#documents)) await documents.write();
      this.#log.write();
      if (budgetMs > 0 && this.#checkpoint(performance.now() + budgetMs)) return;
    } catch (error) {
      if (systemCode(error) === undefined) throw error;
      delay = RETRY_MS;
    }
    if (!this.#closed) this.#timer = setTimeout(() => this.#mutex(() => this.#catchUp(SLICE_MS)), delay).unref();
  }

  #checkpoint(deadline: number): boolean {
    if (!Object.values(this.#documents).every((documents) => documents.sync(deadline))) return false;
    this.#log.sync();
    if (this.#journal.size > 0) this.#journal.empty();
    return true;
  }
}
