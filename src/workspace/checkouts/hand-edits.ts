// Tells what a person has changed in a reviewed checkout from what its checks left there. A log beside the checkout says when
// checks ran, by the file system's own clock, and a file that changed at any other time is a person's. Where a later act would blur
// a path's time, the log names its author first.
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, posix } from "node:path";
import { toBytes } from "../git.js";
import { stampOf, statWithin, writtenAt } from "./folders.js";
import type { Layout } from "./layout.js";
import { folderOf, noteOf } from "./record.js";
import { isSubmodule } from "./submodules.js";
import type { Difference } from "./trees.js";

/** Call this when the checkout's files have been read into a commit, or made from one. */
export function startLog(layout: Layout, taskId: string): void {
  const log = logOf(layout, taskId);
  mkdirSync(dirname(log), { recursive: true });
  rmSync(log, { force: true });
  writeFileSync(log, "\n");
  note(log, "since");
}

/** What changes in the checkout while `act` runs is not a person's doing. */
export async function notByHand<T>(layout: Layout, taskId: string, act: () => Promise<T>): Promise<T> {
  const log = logOf(layout, taskId);
  if (!existsSync(log)) return act();
  note(log, "start");
  try {
    return await act();
  } finally {
    if (existsSync(log)) note(log, "end");
  }
}

/** From now on a person may be at the files, even if a kill has left a check without its end. */
export function noteWait(layout: Layout, taskId: string): void {
  const log = logOf(layout, taskId);
  if (existsSync(log)) note(log, "wait");
}

export function endWait(layout: Layout, taskId: string): void {
  note(logOf(layout, taskId), "resume");
}

/** This path is not a person's doing for as long as it stays as it is in `dir`, there or missing. A rename keeps it so. */
export function noteNotByHand(layout: Layout, taskId: string, dir: string, path: string): void {
  const log = logOf(layout, taskId);
  if (!existsSync(log)) return;
  const lines = filesAt(dir, path).map((file) => `\nleft ${stateOf(dir, file)}\n`);
  appendFileSync(log, lines.join(""));
}

/** These paths stay a person's, whatever a later check does to them or to their folders. */
export function noteByHand(layout: Layout, taskId: string, paths: string[]): void {
  for (const path of paths) appendFileSync(logOf(layout, taskId), `\nedited ${JSON.stringify(path)}\n`);
}

/** Who made the checkout's differences from its commit. Without a log, new files count as a check's. */
export function byAuthor(
  layout: Layout,
  taskId: string,
  differences: Difference[],
): { byHand: Difference[]; byChecks: Difference[] } {
  const [dir, log] = [folderOf(layout, taskId), readLog(layout, taskId)];
  const [byHand, byChecks]: [Difference[], Difference[]] = [[], []];
  for (const difference of differences) {
    const [path, seen, meant] = difference;
    const time = changedAt(dir, isSubmodule(seen) ? `${path}/.git/logs/HEAD` : path);
    if (log?.has(`edited ${JSON.stringify(path)}`)) byHand.push(difference);
    else if (log ? log.isInCheck(time) || log.has(`left ${stateOf(dir, path)}`) : !meant) byChecks.push(difference);
    // An untouched file can differ too, if its filter never gives the same bytes twice.
    else if (!meant || time > (log?.since ?? 0)) byHand.push(difference);
  }
  return { byHand, byChecks };
}

export interface CheckLog {
  since: number;
  /** When the task began to wait, unless it has resumed or a check has started since. */
  waitedAt?: number;
  isInCheck(time: number): boolean;
  /** Whether a person last changed this path, going by its time alone. */
  isByHand(path: string): boolean;
  has(line: string): boolean;
}

export function readLog(layout: Layout, taskId: string): CheckLog | undefined {
  const [dir, log] = [folderOf(layout, taskId), logOf(layout, taskId)];
  if (!existsSync(log)) return undefined;
  const text = readFileSync(log, "utf8");
  const lines = new Set(text.split("\n"));
  const marks = [...text.matchAll(/^(since|start|end|wait|resume) ([\d.]+)$/gm)].map(([, mark, time]) => ({
    mark,
    time: Number(time),
  }));
  const since = marks[0]?.time ?? 0;
  const checks = marks.flatMap(({ mark, time }, at) => {
    if (mark !== "start") return [];
    const later = marks.slice(at + 1);
    const next = later.findIndex((one) => one.mark === "start");
    // An earlier end is that of a check which was stopped. One that a kill cut off lasted until the next mark.
    const end = later.slice(0, next < 0 ? undefined : next).findLast((one) => one.mark === "end") ?? later[0];
    return { start: time, end: end?.time ?? Number.POSITIVE_INFINITY };
  });
  const isInCheck = (time: number) => checks.some(({ start, end }) => time >= start && time <= end);
  const last = marks.findLast(({ mark }) => mark !== "end");
  return {
    since,
    waitedAt: last?.mark === "wait" ? last.time : undefined,
    isInCheck,
    isByHand(path) {
      const stats = statWithin(dir, path);
      const time = stats ? writtenAt(stats) : changedAt(dir, path);
      return time > since && !isInCheck(time);
    },
    has: (line) => lines.has(line),
  };
}

/** A nested repository moves as a whole, but is read file by file. */
function filesAt(dir: string, path: string): string[] {
  if (!statWithin(dir, path)?.isDirectory()) return [path];
  try {
    const names = readdirSync(Buffer.from(`${toBytes(dir)}/${path}`, "latin1"), "latin1");
    return names.flatMap((name) => (name === ".git" ? [] : filesAt(dir, `${path}/${name}`)));
  } catch {
    // Git cannot read it either.
    return [];
  }
}

function stateOf(dir: string, path: string): string {
  return `${JSON.stringify(path)} ${stampOf(statWithin(dir, path))}`;
}

function note(log: string, mark: string): void {
  appendFileSync(log, "\n");
  appendFileSync(log, `${mark} ${statSync(log).ctimeMs}\n`);
}

/** A file that is gone went when its folder last changed. */
function changedAt(dir: string, path: string): number {
  return path === "." ? statSync(dir).ctimeMs : (statWithin(dir, path)?.ctimeMs ?? changedAt(dir, posix.dirname(path)));
}

function logOf(layout: Layout, taskId: string): string {
  return noteOf(layout, folderOf(layout, taskId), "checks");
}
