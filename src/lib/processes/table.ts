import { spawnSync } from "node:child_process";
import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from "node:fs";
import { systemCode } from "../errors.js";
import type { ProcessId } from "./process-id.js";

/** A live process. Zombies are left out. */
export interface ProcessInfo extends ProcessId {
  parent: number;
  /** Its session. Where only `ps` is available, which shows none, its process group. */
  session: number;
}

export interface ProcessTable {
  get(pid: number): ProcessInfo | undefined;
  list(): ProcessInfo[];
  /** Returns a lookup of what a process inherited, as text to search for a marker. */
  inheritance(): (pid: number) => string;
}

/** A command inherits a file named after its marker on this descriptor, above those that shell scripts use. */
export const MARKER_FD = 23;

let bootId: string | undefined;
/** A line of `stat` has 52 numbers and a short name. */
const statBuffer = Buffer.alloc(4096);

const procTable: ProcessTable = {
  get(pid) {
    const stat = readProc(() => readStat(pid));
    // The program's name comes before the fields, and may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (!fields[19] || fields[0] === "Z" || fields[0] === "X") return undefined;
    bootId ??= readProc(() => readFileSync("/proc/sys/kernel/random/boot_id", "latin1")).trim();
    return { pid, started: `${bootId}:${fields[19]}`, parent: Number(fields[1]), session: Number(fields[3]) };
  },
  list: () => readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && procTable.get(Number(name))) || []),
  inheritance: () => (pid) =>
    readProc(() => readFileSync(`/proc/${pid}/environ`, "latin1")) +
    readProc(() => readlinkSync(`/proc/${pid}/fd/${MARKER_FD}`)),
};

const PS_COLUMNS = ["-o", "pid=,ppid=,pgid=,stat=,lstart="];

export const psTable: ProcessTable = {
  get: (pid) => ps(["-p", String(pid), ...PS_COLUMNS]).flatMap(parsePsRow)[0],
  list: () => ps(["-A", ...PS_COLUMNS]).flatMap(parsePsRow),
  inheritance() {
    const rows = ps([process.platform === "darwin" ? "-AEww" : "axeww", "-o", "pid=,command="]);
    const byPid = new Map(rows.map((row) => [Number.parseInt(row, 10), row]));
    return (pid) => byPid.get(pid) ?? "";
  },
};

export const processTable: ProcessTable = process.platform === "linux" ? procTable : psTable;

/** Compares two values of `started`. False where they cannot be compared, as those from `ps`. */
export function startedBefore(one: string, other: string): boolean {
  const ticksOf = (started: string) => Number(/^[\w-]*:(\d+)$/.exec(started)?.[1]);
  return ticksOf(one) < ticksOf(other);
}

/** For a file that has no size, `readFileSync` allocates a large buffer for each read, and a scan reads hundreds. */
function readStat(pid: number): string {
  const fd = openSync(`/proc/${pid}/stat`, "r");
  try {
    return statBuffer.toString("latin1", 0, readSync(fd, statBuffer));
  } finally {
    closeSync(fd);
  }
}

/** Empty for a process that is gone or is another user's. Any other failure must not read as "gone". */
function readProc(read: () => string): string {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(systemCode(error) ?? "")) return "";
    throw error;
  }
}

function ps(args: string[]): string[] {
  // Start times are compared as text, so every caller must get them in one language and zone.
  const env = { PATH: "/bin:/usr/bin", LC_ALL: "C", TZ: "UTC" };
  const result = spawnSync("ps", args, { env, encoding: "latin1", maxBuffer: 256 * 2 ** 20 });
  if (result.error) throw result.error;
  return result.stdout.split("\n");
}

function parsePsRow(row: string): ProcessInfo[] {
  const [pid, parent, group, state, ...started] = row.trim().split(/\s+/);
  if (!state || state.startsWith("Z")) return [];
  return [{ pid: Number(pid), started: started.join(" "), parent: Number(parent), session: Number(group) }];
}
