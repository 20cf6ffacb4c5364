import { DISK, type ProviderWait } from "../../domain/spend/ledger-entry.js";
import { iso } from "../../lib/time.js";
import type { Writer } from "../writer.js";

/** The provider waits that hold up the orchestrator's own calls, and the announcement of every wait. */
export class ProviderWaits {
  readonly #writer: Writer;
  readonly #byTask = new Map<string, ProviderWait>();
  readonly #announcedUntil = new Map<string, number>();

  constructor(writer: Writer) {
    this.#writer = writer;
  }

  of(taskId: string): ProviderWait | undefined {
    return this.#byTask.get(taskId);
  }

  note(taskId: string, wait: ProviderWait | undefined): void {
    if (!wait) return void this.#byTask.delete(taskId);
    this.#byTask.set(taskId, wait);
    if (wait.provider !== DISK) this.announce(wait);
  }

  /** Once for a wait, however many callers share it. */
  announce({ provider, until, reason }: ProviderWait): void {
    const known = this.#announcedUntil.get(provider) ?? 0;
    if (until < known + 1000) return;
    this.#announcedUntil.set(provider, until);
    this.#writer.emit({ type: "provider:throttled", data: { provider, until: iso(until), reason } });
  }
}
