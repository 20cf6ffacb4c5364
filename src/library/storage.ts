import type { Ports } from "../actors/core.js";
import type { StoragePlace } from "../domain/ports/storage.js";
import type { Damage } from "../domain/ports/store.js";
import { createLauncher } from "../runner/launcher.js";
import { openFileStore } from "../stores/file/store.js";
import { openFileLedger } from "../stores/ledger.js";
import type { Link } from "../stores/postgres/link.js";
import { openRunStore } from "../stores/runs/run-store.js";

export interface StorageContext extends Pick<Ports, "paths" | "env" | "holdsLock"> {
  place: StoragePlace;
  /** With PostgreSQL: the connection that holds the project's lock. The lock closes it. */
  link?: Link;
  onDamage(damage: Damage): void;
}

/** The store, and what goes with it where agents run on this machine. */
export async function openStorage(
  context: StorageContext,
): Promise<Pick<Ports, "store" | "runs" | "launcher" | "ledger">> {
  const { paths, env, onDamage, holdsLock } = context;
  const store = await openFileStore(paths.state, { onDamage, holdsLock });
  const runs = openRunStore(paths.state);
  const launcher = createLauncher({ paths, runs, env });
  return { store, runs, launcher, ledger: openFileLedger(paths.state, { onDamage }) };
}
