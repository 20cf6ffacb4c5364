import fs from "node:fs";
import { join } from "node:path";
import { systemCode } from "../../domain/errors.js";
import { namesIn } from "../reading.js";
import { type Holder, holderOf, isAlive } from "./holder.js";

/** A socket refuses between its bind and its listen, so only an old one that refuses is known to be abandoned. */
const STRAY_AFTER_MS = 60 * 60 * 1000;

/** A numbered link to a socket. The lock is held by whoever listens behind the highest number. */
export interface Generation {
  number: number;
  socket: string;
  holder: Holder | undefined;
}

/**
 * Publishes `socket`, which already listens, as the next generation, or returns the living holder. Only one process
 * can create a given link, and it tries only once the link before it is dead. The highest link is never removed.
 */
export async function claim(dir: string, socket: string): Promise<Holder | undefined> {
  for (;;) {
    const last = newest(dir);
    if (last?.holder && (await isAlive(dir, last.socket, last.holder))) return last.holder;
    const number = (last?.number ?? 0) + 1;
    try {
      fs.symlinkSync(socket, join(dir, String(number)));
    } catch (error) {
      if (systemCode(error) === "EEXIST") continue;
      throw error;
    }
    // A process that stalled may have just made a link that was used and swept meanwhile.
    if (numbersIn(dir)[0] !== number) continue;
    if (last?.holder) fs.rmSync(join(dir, last.socket), { force: true });
    await sweep(dir, number);
    return undefined;
  }
}

export function newest(dir: string): Generation | undefined {
  for (;;) {
    const [number] = numbersIn(dir);
    if (number === undefined) return undefined;
    try {
      const socket = fs.readlinkSync(join(dir, String(number)));
      return { number, socket, holder: holderOf(socket) };
    } catch (error) {
      // Not a link, as after some ways of copying a project.
      if (systemCode(error) === "EINVAL") return { number, socket: "", holder: undefined };
      if (systemCode(error) !== "ENOENT") throw error;
    }
  }
}

async function sweep(dir: string, current: number): Promise<void> {
  for (const number of numbersIn(dir)) if (number < current) fs.rmSync(join(dir, String(number)), { force: true });
  for (const name of namesIn(dir)) {
    const owner = holderOf(name);
    if (!owner || Date.now() - Date.parse(owner.since) < STRAY_AFTER_MS) continue;
    if (!(await isAlive(dir, name, owner))) fs.rmSync(join(dir, name), { force: true });
  }
}

/** Highest first. */
function numbersIn(dir: string): number[] {
  const names = namesIn(dir).filter((name) => /^[1-9]\d{0,14}$/.test(name));
  return names.map(Number).sort((a, b) => b - a);
}
