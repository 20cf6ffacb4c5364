// A round's processes, as Linux's /proc shows them. Each is known by its pid and its start time, and is signalled by no other.
import { readdirSync, readlinkSync } from "node:fs";
import { readText, unlessGone } from "./observe.mjs";

/** A new process is looked at this often, since it is a copy of its parent until it has loaded its own program. */
const LOOKS = 3;

export class Processes {
  /** By pid. Null for a stranger, which is looked at once. */
  #known = new Map();
  #folders;

  /** A process is the round's if it descends from one that is, or if its working folder starts with one of `folders`. */
  constructor(folders) {
    this.#folders = folders;
  }

  addSupervisor(pid) {
    const supervisor = { pid, start: statOf(pid)?.start, kind: "supervisor", isDescendant: true, command: "polpo run" };
    this.#known.set(pid, supervisor);
    return supervisor;
  }

  /**
   * The round's processes, with `kind` for a supervisor, a runner or a git that descends from either. Only what is new is
   * read, so some may have just ended.
   */
  scan() {
    const pids = new Set(readdirSync("/proc").map(Number).filter(Boolean));
    for (const pid of this.#known.keys()) if (!pids.has(pid)) this.#known.delete(pid);
    for (const pid of pids) if (!this.#known.has(pid)) this.#known.set(pid, this.#meet(pid));
    const own = [...this.#known.values()].filter(Boolean);
    // A spare runner is given its run later.
    for (const one of own) if (!one.kind && (one.looks++ < LOOKS || isRunner(one))) this.#identify(one);
    return own;
  }

  /** Leaves out nothing that a scan may have passed over. */
  alive() {
    for (const [pid, one] of this.#known) if (!one) this.#known.delete(pid);
    return this.scan().filter(isAlive);
  }

  #meet(pid) {
    const stat = statOf(pid);
    if (!stat) return null;
    const parent = this.#known.get(stat.parent);
    const isDescendant = Boolean(parent?.isDescendant && isAlive(parent));
    const cwd = isDescendant ? "" : `${unlessGone(() => readlinkSync(`/proc/${pid}/cwd`))}/`;
    if (!isDescendant && !this.#folders.some((folder) => cwd.startsWith(folder))) return null;
    return { pid, start: stat.start, parent, isDescendant, looks: 0, command: "" };
  }

  /** A runner's standard error names its run, also when its supervisor died before the two were seen together. */
  #identify(one) {
    one.command = readText(`/proc/${one.pid}/cmdline`).replaceAll("\0", " ") || one.command;
    if (one.isDescendant && /^(\S*\/)?git /.test(one.command)) one.kind = "git";
    if (!isRunner(one) || (one.parent && isRunner(one.parent))) return;
    one.runId = /\/runs\/([\w-]+)/.exec(unlessGone(() => readlinkSync(`/proc/${one.pid}/fd/2`)))?.[1];
    if (one.runId) Object.assign(one, { kind: "runner", isDescendant: true });
  }
}

/** Sends SIGKILL, unless the process has ended or is ending. Returns whether it hit. */
export function kill(target) {
  return isAlive(target) && Boolean(unlessGone(() => process.kill(target.pid, "SIGKILL")));
}

export function isAlive({ pid, start }) {
  const stat = statOf(pid);
  return stat !== undefined && stat.start === start && !stat.hasEnded;
}

const isRunner = ({ command }) => command.includes("runner.cjs");

/** The kernel's PF_EXITING. */
const EXITING = 4;

/** The fields are those of proc(5), counted from the third, which follows the program's name. */
function statOf(pid) {
  const text = readText(`/proc/${pid}/stat`);
  if (!text) return undefined;
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  const hasEnded = "ZX".includes(fields[0]) || (Number(fields[6]) & EXITING) !== 0;
  return { parent: Number(fields[1]), start: fields[19], hasEnded };
}
