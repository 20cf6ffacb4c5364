import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { systemCode } from "../errors.js";
import { familyOf, keyOf } from "./family.js";
import { identify, signalProcess } from "./identity.js";
import { type ProcessInfo, processTable, startedBefore } from "./table.js";
import { removeTempFiles } from "./temp-files.js";
import { uniqueId } from "./unique-id.js";

const RECORD_NAME = /^([0-9a-f-]{36})\.pids$/;
/** Begins the line of a record that says when its command started. */
const SINCE = "since ";
const TRACK_INTERVAL_MS = 1000;
const POLL_MS = 25;
/** Polls between SIGTERM and SIGKILL. */
const GRACE_POLLS = 40;
/** After this many, what is left cannot be killed: it is stuck in the kernel. */
const MOST_POLLS = 240;

/**
 * One command in a scope. Its file is named after the marker that its processes inherit, and lists those seen so
 * far, one a line. It is not synced: a crash of the host leaves no process to find.
 */
export interface CommandRecord {
  marker: string;
  file: string;
  known: Set<string>;
}

/** Ends every process started in the scope, and removes its temporary files. Any process may call it, at any time, and again. */
export async function reapScope(scopeDir: string): Promise<void> {
  const records = readRecords(scopeDir);
  if (records.length > 0) await reap(records);
  const names = unlessMissing(() => readdirSync(scopeDir));
  removeTempFiles(scopeDir, names);
}

/** Call this before the spawn, so that there is no moment at which a process runs unrecorded. */
export function recordCommand(scopeDir: string): CommandRecord {
  const marker = uniqueId();
  const file = join(scopeDir, `${marker}.pids`);
  mkdirSync(scopeDir, { recursive: true, mode: 0o700 });
  writeFileSync(file, "");
  return { marker, file, known: new Set() };
}

/** Records the command that has just started as `pid` and, until stopped, the descendants that it comes to have. */
export function follow(record: CommandRecord, pid: number): { note(): void; stop(): void } {
  const leader = identify(pid);
  if (leader) remember(record, [keyOf(leader), SINCE + leader.started]);
  const note = (): void => {
    try {
      track(record, pid);
    } catch {
      // Tracking only adds to the marker, and must not fail a command that works.
    }
  };
  const timer = setInterval(note, TRACK_INTERVAL_MS);
  return { note, stop: () => clearInterval(timer) };
}

function remember(record: CommandRecord, lines: string[]): void {
  const fresh = lines.filter((key) => !record.known.has(key));
  if (fresh.length === 0) return;
  for (const key of fresh) record.known.add(key);
  try {
    appendFileSync(record.file, `${fresh.join("\n")}\n`);
  } catch {
    // A full disk must not stop a kill. The marker still finds all but the best hidden.
  }
}

/** Notes the command's present descendants, which may later drop every sign of where they came from. */
function track(record: CommandRecord, session: number): void {
  const all = processTable.list();
  // The caller has just seen the session's leader alive, so unless a stranger has its pid, the session is ours.
  const reused = all.some((info) => info.pid === session && !record.known.has(keyOf(info)));
  const isRoot = (info: ProcessInfo): boolean => record.known.has(keyOf(info)) || (!reused && info.session === session);
  remember(record, familyOf(all, isRoot).map(keyOf));
}

/** Ends these commands' processes, politely at first, and then forgets the commands. */
export async function reap(records: CommandRecord[]): Promise<void> {
  const [first] = records;
  if (!first) return;
  const asked = new Set<string>();
  const refused = new Set<string>();
  for (let poll = 0, emptyScans = 0; emptyScans < 2; poll++) {
    if (poll === MOST_POLLS) return;
    const members = findMembers(records).filter((member) => !refused.has(keyOf(member)));
    // A scan is not atomic: it misses a process that forks and exits meanwhile, so one empty scan is not proof.
    emptyScans = members.length === 0 ? emptyScans + 1 : 0;
    // Killing a parent cuts the link to its children, so they are noted first.
    remember(first, members.map(keyOf));
    for (const member of members) {
      const key = keyOf(member);
      if (poll < GRACE_POLLS && asked.has(key)) continue;
      asked.add(key);
      if (!signalProcess(member, poll < GRACE_POLLS ? "SIGTERM" : "SIGKILL")) refused.add(key);
    }
    if (members.length > 0) await sleep(POLL_MS);
  }
  for (const record of records) rmSync(record.file, { force: true });
}

function findMembers(records: CommandRecord[]): ProcessInfo[] {
  const all = processTable.list();
  const inheritanceOf = processTable.inheritance();
  const starts = records.map(({ known }) => [...known].find((line) => line.startsWith(SINCE))?.slice(SINCE.length));
  return familyOf(all, (info) => {
    const key = keyOf(info);
    if (records.some(({ known }) => known.has(key))) return true;
    // Most of the machine's processes are older than every command, and so cannot have inherited anything from one.
    if (starts.every((start) => start !== undefined && startedBefore(info.started, start))) return false;
    const inherited = inheritanceOf(info.pid);
    return records.some(({ marker }) => inherited.includes(marker));
  });
}

function readRecords(scopeDir: string): CommandRecord[] {
  return unlessMissing(() => readdirSync(scopeDir)).flatMap((name) => {
    const marker = RECORD_NAME.exec(name)?.[1];
    if (!marker) return [];
    const file = join(scopeDir, name);
    return { marker, file, known: new Set(unlessMissing(() => readFileSync(file, "utf8").split("\n"))) };
  });
}

function unlessMissing(read: () => string[]): string[] {
  try {
    return read();
  } catch (error) {
    if (systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR") return [];
    throw error;
  }
}
