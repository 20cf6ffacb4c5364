import fs from "node:fs";
import { join, resolve } from "node:path";
import { ensureDir } from "../durable.js";
import { storageFailure } from "../failure.js";
import type { Link } from "../postgres/link.js";
import { listenAt, SOCKET_SUFFIX } from "./address.js";
import { call } from "./client.js";
import { claim, newest } from "./generations.js";
import { type Holder, isAlive, socketName } from "./holder.js";
import { ControlServer } from "./server.js";

export type { Holder };

/** The project's lock. It is a listening socket, so the system frees it however its holder ends. */
export interface Lock {
  /** For a folder's lock: names this holder and the one before it. */
  succession?: { own: string; previous: string | undefined };
  /** With PostgreSQL: the connection that holds the advisory lock. */
  link?: Link;
  /** With PostgreSQL: whether the advisory lock is still held, whatever became of the folder's. */
  isLeased?(): boolean;
  /** Answers other processes, those that already wait too. `signal` aborts when the caller goes away. */
  serve(handler: (request: unknown, signal: AbortSignal) => Promise<unknown>): void;
  /** False once its files were deleted, as by `git clean -x`: another process may then take the lock too. */
  isHeld(): boolean;
  /** Aborts the handlers in flight, gives them a moment to reply, and turns other requests away. Safe to repeat. */
  release(): Promise<void>;
}

/** Takes the lock, or says who has it, without waiting. Of any number that try at once, exactly one gets it. */
export async function acquireLock(
  stateDir: string,
  role: Holder["role"],
): Promise<{ lock: Lock } | { holder: Holder }> {
  const dir = resolve(stateDir, "lock");
  const name = socketName(role);
  const server = new ControlServer();
  let released: Promise<void> | undefined;
  const release = (): Promise<void> => {
    released ??= server.close().then(() => removeSocket(join(dir, name + SOCKET_SUFFIX)));
    return released;
  };
  // Whoever takes the lock from a holder also removes that holder's socket.
  const isHeld = (): boolean => fs.existsSync(join(dir, name + SOCKET_SUFFIX));
  try {
    ensureDir(dir);
    if ((fs.statSync(dir).mode & 0o077) !== 0) fs.chmodSync(dir, 0o700);
    await listenAt(server.listener, dir, name);
    const { holder, previous } = await claim(dir, name);
    const succession = { own: name, previous };
    if (!holder) return { lock: { succession, serve: (handler) => server.serve(handler), isHeld, release } };
    await release();
    return { holder };
  } catch (error) {
    await release();
    throw storageFailure(dir, error);
  }
}

/** Who holds the lock, if anyone does. It is not asked anything. */
export async function folderHolder(stateDir: string): Promise<Holder | undefined> {
  const dir = resolve(stateDir, "lock");
  try {
    const last = newest(dir);
    return last?.holder && (await isAlive(dir, last.socket, last.holder)) ? last.holder : undefined;
  } catch (error) {
    throw storageFailure(dir, error);
  }
}

/**
 * Has the lock's holder answer `request`, however long that takes. Undefined if there is no holder or it certainly
 * did not start on the request: take the lock, or call again. Throws what the handler threw, `aborted`, or
 * `unreachable` if the holder falls silent or ends midway.
 */
export async function callHolder(
  stateDir: string,
  request: unknown,
  options: { signal?: AbortSignal } = {},
): Promise<{ reply: unknown } | undefined> {
  const dir = resolve(stateDir, "lock");
  try {
    return await call(dir, request, options.signal);
  } catch (error) {
    throw storageFailure(dir, error);
  }
}

function removeSocket(path: string): void {
  try {
    fs.unlinkSync(path);
  } catch {
    // The lock is free once nothing listens, and the next holder removes what is left.
  }
}
