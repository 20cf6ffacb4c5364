import type { LiveEvent, NewEvent } from "../domain/events/events.js";
import type { Clock } from "../domain/ports/clock.js";
import type { Change, Put, Store } from "../domain/ports/store.js";
import type { Collection } from "../domain/storage/records.js";
import { messageOf, PolpoError } from "../lib/errors.js";
import { iso } from "../lib/time.js";

const RETRY_MS = 1000;

type Write = Put | { collection: Collection; id: string };

/**
 * The one way to the store. Whatever is staged without an `await` in between is committed together, and
 * listeners hear events only once they are stored. A commit that fails is kept and tried again.
 */
export class Writer {
  #writes = new Map<string, Write>();
  #events: Change["events"] = [];
  /** The attempt under way or about to start. It resolves with its error, if it had one. */
  #attempt: Promise<unknown> | undefined;
  #hasStarted = false;
  #failure: unknown;
  #retry: NodeJS.Timeout | undefined;
  #closed = false;
  readonly #onStored = new Set<() => void>();
  readonly #onTaken: (() => void)[] = [];
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #publish: (event: LiveEvent) => void;

  constructor(store: Store, clock: Clock, publish: (event: LiveEvent) => void) {
    this.#store = store;
    this.#clock = clock;
    this.#publish = publish;
  }

  get isIdle(): boolean {
    return !this.#attempt && !this.#hasStaged;
  }

  /** Why the last commit failed, until one succeeds. */
  get error(): string | undefined {
    return this.#failure === undefined ? undefined : messageOf(this.#failure);
  }

  put(put: Put): void {
    this.#stage(put.collection, put.record.id, put);
  }

  remove(collection: Collection, id: string): void {
    this.#stage(collection, id, { collection, id });
  }

  emit(event: NewEvent): void {
    this.#events.push({ ...event, at: this.#now() });
    this.#schedule();
  }

  /** Tells listeners of something that is not stored. */
  announce(event: NewEvent): void {
    this.#publish({ ...event, at: this.#now() });
  }

  /** Resolves once everything staged so far is stored, however long that takes. */
  async stored(): Promise<void> {
    while ((await this.#drain()) !== undefined) await new Promise<void>((resolve) => this.#onStored.add(resolve));
  }

  /** Resolves once everything staged so far is stored, or has failed to be. */
  async settled(): Promise<void> {
    await this.#drain();
  }

  /** Stores everything staged so far, or throws with `consequence` added to the cause. */
  async commit(consequence: string): Promise<void> {
    const error = await this.#drain();
    if (error !== undefined)
      throw new PolpoError("storage_failed", `${messageOf(error)} ${consequence}`, { cause: error });
  }

  /**
   * Memory and the store as of one moment: `look` runs as a commit takes all that is staged, and `read` is sent after
   * that commit and before the next. `read` must ask the store without an `await` before.
   */
  async atOneMoment<Seen, Read>(look: () => Seen, read: () => Promise<Read>): Promise<[Seen, Read]> {
    const [seen] = await new Promise<[Seen, unknown]>((resolve) => {
      const take = () => resolve(Promise.all([(async () => look())(), this.#attempt]));
      if (this.#hasStaged && this.#failure === undefined && !this.#closed) this.#onTaken.push(take);
      else take();
    });
    return [seen, await read()];
  }

  /** Resolves when an event after `seq` is stored, `ms` have passed, or the signal aborts. */
  eventAfter(seq: number, ms: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const check = () =>
        this.#store.lastSeq() > seq || this.#closed || signal.aborted ? end() : this.#onStored.add(check);
      const end = () => {
        clearTimeout(timer);
        signal.removeEventListener("abort", end);
        this.#onStored.delete(check);
        resolve();
      };
      const timer = setTimeout(end, Math.max(0, ms));
      signal.addEventListener("abort", end);
      check();
    });
  }

  /** What is still not stored is dropped: none of it was acknowledged or acted on. */
  async close(): Promise<void> {
    if (this.#failure === undefined) await this.#drain();
    this.#closed = true;
    clearTimeout(this.#retry);
    await this.#attempt;
    this.#notify();
  }

  get #hasStaged(): boolean {
    return this.#writes.size > 0 || this.#events.length > 0;
  }

  #stage(collection: Collection, id: string, write: Write): void {
    this.#writes.set(`${collection}/${id}`, write);
    this.#schedule();
  }

  #schedule(): void {
    if (this.#failure === undefined) void this.#begin();
  }

  async #drain(): Promise<unknown> {
    // An attempt under way does not hold what was staged after it began.
    const needsAnother = this.#hasStarted && this.#hasStaged;
    const error = await this.#begin();
    return error === undefined && needsAnother ? this.#begin() : error;
  }

  #begin(): Promise<unknown> {
    if (this.#attempt) return this.#attempt;
    if (!this.#hasStaged) return Promise.resolve(undefined);
    if (this.#closed) return Promise.resolve(new PolpoError("storage_failed", "The store is closed."));
    this.#attempt = new Promise((resolve) => setImmediate(resolve)).then(() => this.#write());
    return this.#attempt;
  }

  async #write(): Promise<unknown> {
    const [writes, events] = [this.#writes, this.#events];
    [this.#writes, this.#events, this.#hasStarted] = [new Map(), [], true];
    for (const take of this.#onTaken.splice(0)) take();
    const change: Change = { put: [], remove: [], events };
    for (const write of writes.values()) "record" in write ? change.put.push(write) : change.remove.push(write);
    const outcome = await this.#store.commit(change).then(
      (stored) => ({ stored }),
      (error: unknown) => ({ error }),
    );
    [this.#attempt, this.#hasStarted] = [undefined, false];
    if ("error" in outcome) {
      this.#writes = new Map([...writes, ...this.#writes]);
      this.#events = [...events, ...this.#events];
      this.#fail(outcome.error);
      return outcome.error;
    }
    if (this.#failure !== undefined)
      this.emit({ type: "log", data: { level: "info", message: "Storing works again." } });
    this.#failure = undefined;
    for (const event of outcome.stored) this.#publish(event);
    this.#notify();
    this.#schedule();
    return undefined;
  }

  #fail(error: unknown): void {
    const isNew = this.#failure === undefined;
    this.#failure = error;
    clearTimeout(this.#retry);
    if (!this.#closed) this.#retry = setTimeout(() => void this.#begin(), RETRY_MS);
    if (isNew)
      this.announce({ type: "log", data: { level: "error", message: `${messageOf(error)} Work waits until then.` } });
  }

  #notify(): void {
    const waiting = [...this.#onStored];
    this.#onStored.clear();
    for (const resolve of waiting) resolve();
  }

  #now(): string {
    return iso(this.#clock.now());
  }
}
