import type { LiveEvent } from "../../domain/events/events.js";
import { type AnyListener, callListener, matchesEvent } from "../../domain/events/listening.js";
import type { StreamGap } from "../../domain/events/streams.js";
import { messageOf, type PolpoError } from "../../lib/errors.js";
import { follow, type Source } from "./follow.js";
import type { Transport } from "./transport.js";

/** `error` says why it is `reconnecting`, or why it is `closed` although there are listeners. */
export interface Connection {
  state: "connecting" | "open" | "reconnecting" | "closed";
  error?: PolpoError;
}

export type StreamEvent = LiveEvent | { type: "stream:gap"; data: StreamGap };

interface Entry {
  pattern: string;
  listener: AnyListener;
}

/** A client's listeners, and the one event stream that is open while there are any. */
export class Subscription {
  connection: Connection = { state: "closed" };
  /** Resolves once the stream has opened or failed to, so that a call made after `on` has its events heard. */
  settled: Promise<void> = Promise.resolve();
  readonly connectionListeners = new Set<(connection: Connection) => unknown>();
  readonly gapListeners = new Set<(gap: StreamGap) => unknown>();
  readonly #entries = new Set<Entry>();
  readonly #transport: Transport;
  #after: string | undefined;
  #reading: AbortController | undefined;

  constructor(transport: Transport, after: number | undefined) {
    this.#transport = transport;
    this.#after = after?.toString();
  }

  on(pattern: string, listener: AnyListener): () => void {
    const entry = { pattern, listener };
    this.#entries.add(entry);
    if (!this.#reading) this.#open();
    return () => this.remove((each) => each === entry);
  }

  remove(isMeant: (entry: Entry) => boolean): void {
    for (const entry of this.#entries) if (isMeant(entry)) this.#entries.delete(entry);
    if (this.#entries.size === 0) this.#close();
  }

  #open(): void {
    const reading = new AbortController();
    const source = { path: "/events", query: {}, after: this.#after };
    this.#reading = reading;
    this.#after = undefined;
    this.settled = new Promise((settle) => {
      this.#read(source, reading.signal, settle)
        .catch((error: PolpoError) => {
          this.#after = source.after;
          this.#close(error);
        })
        .finally(settle);
    });
    this.#become({ state: "connecting" });
  }

  async #read(source: Source, signal: AbortSignal, settle: () => void): Promise<void> {
    for await (const step of follow<StreamEvent>(this.#transport, source, signal)) {
      if (signal.aborted) return;
      settle();
      if (step.kind === "open") this.#become({ state: "open" });
      else if (step.kind === "lost") this.#become({ state: "reconnecting", error: step.error });
      else if (step.data.type === "stream:gap") this.#tell(this.gapListeners, step.data.data, "gaps");
      else this.#publish(step.data);
    }
  }

  #close(error?: PolpoError): void {
    if (!this.#reading) return;
    this.#reading.abort();
    this.#reading = undefined;
    this.#become({ state: "closed", ...(error && { error }) });
  }

  #become(connection: Connection): void {
    this.connection = connection;
    this.#tell(this.connectionListeners, connection, "the connection");
  }

  #tell<T>(listeners: Set<(value: T) => unknown>, value: T, subject: string): void {
    for (const listener of [...listeners]) void this.#guard(subject, () => listener(value));
  }

  #publish(event: LiveEvent): void {
    for (const { pattern, listener } of [...this.#entries]) {
      if (matchesEvent(pattern, event.type)) void this.#guard(event.type, () => callListener(listener, event));
    }
  }

  /** As in the library, a listener's error becomes a `log` event. Only this client hears it. */
  async #guard(subject: string, call: () => unknown): Promise<void> {
    try {
      await call();
    } catch (error) {
      if (subject === "log") return;
      const message = `A listener for ${subject} threw: ${messageOf(error)}`;
      this.#publish({ type: "log", at: new Date().toISOString(), data: { level: "error", message } });
    }
  }
}
