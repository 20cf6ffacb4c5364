import { setTimeout as sleep } from "node:timers/promises";
import { leaseFiles } from "../stores/runs/lease-files.js";
import type { Persist } from "./persist.js";

const POLL_MS = 15;

/** A runner's side of its worker's lease. */
export interface Lease {
  /** By the wall clock, since the database's clock goes on while this machine sleeps. */
  hasLapsed(): boolean;
  /**
   * Awaited before each model call. Meanwhile the worker takes a checkpoint, and brings the run's ledger and inbox up
   * to date. So a runner without a worker makes no call whose result would be lost.
   */
  nextTurn(): Promise<void>;
}

export function followLease(runDir: string, persist: Persist, signal: AbortSignal): Lease {
  const files = leaseFiles(runDir);
  let turn = 0;
  return {
    hasLapsed: () => Date.now() > (files.grant()?.until ?? 0),
    async nextTurn() {
      const wanted = ++turn;
      await persist(() => files.ask(wanted));
      while ((files.grant()?.turn ?? 0) < wanted) await sleep(POLL_MS, undefined, { signal });
    },
  };
}
