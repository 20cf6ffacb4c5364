// An agent can put a link anywhere in its checkout. What works `within` a folder follows none, so it cannot be led outside.
import { chmodSync, lstatSync, mkdirSync, type Stats, writeFileSync } from "node:fs";
import { chmod, lstat, readdir, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { undefinedIfMissing } from "../../lib/errors.js";
import { toBytes } from "../git.js";

/** Also removes folders that were made read-only, as Go's module cache is. Follows no link. */
export async function removeTree(dir: string): Promise<void> {
  if (!lstatIfThere(dir)) return;
  const remove = () => rm(dir, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(() => unlock(dir).then(remove));
}

/** Removes `dir` and the folders above it, up to one of `ends`, for as long as they are empty. */
export async function removeEmpty(dir: string, ...ends: string[]): Promise<void> {
  if (ends.includes(dir)) return;
  await rmdir(dir).then(
    () => removeEmpty(dirname(dir), ...ends),
    () => {},
  );
}

/** False for a link to a folder. */
export function isFolder(path: string): boolean {
  return lstatIfThere(path)?.isDirectory() === true;
}

/** Changes when a file is written or replaced. */
export function stampOf(stats?: Stats): string {
  return `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`;
}

/** Unlike mtime, ctime cannot be set back. But it changes whenever a package manager links the file elsewhere. */
export function writtenAt(stats: Stats): number {
  return stats.nlink > 1 ? stats.mtimeMs : stats.ctimeMs;
}

function lstatIfThere(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    return undefinedIfMissing(error);
  }
}

/** Undefined if `path`, as git gives it, is missing, or lies behind a link or outside `dir`. */
export function statWithin(dir: string, path: string): Stats | undefined {
  const steps = [...stepsTo(dir, path)];
  return steps.length === path.split("/").length ? steps.at(-1)?.stats : undefined;
}

/** Lets their owner add to and remove from the folders that hold these paths, as git gives them. Git keeps no folder's mode. */
export function makeWritable(dir: string, paths: string[]): void {
  for (const folder of new Set(paths.map((path) => path.slice(0, Math.max(0, path.lastIndexOf("/")))))) {
    for (const { place, stats } of [{ place: dir, stats: lstatSync(dir) }, ...stepsTo(dir, folder)]) {
      if (stats.isDirectory() && (stats.mode & 0o700) !== 0o700) chmodSync(place, stats.mode | 0o700);
    }
  }
}

/** Makes the folders that are to hold `path`. False if a file or a link is in the way. */
export function makeRoomWithin(dir: string, path: string): boolean {
  mkdirSync(dir, { recursive: true });
  makeWritable(dir, [toBytes(path)]);
  let folder = dir;
  for (const name of path.split("/").slice(0, -1)) {
    folder = join(folder, name);
    const stats = lstatIfThere(folder);
    if (!stats) mkdirSync(folder);
    else if (!stats.isDirectory()) return false;
  }
  return true;
}

/** Replaces whatever is in the way. */
export async function writeWithin(dir: string, path: string, content: string | Buffer): Promise<void> {
  const last = [...stepsTo(dir, toBytes(path))].at(-1);
  if (last && (!last.stats.isDirectory() || last.place.toString() === join(dir, path)))
    await removeTree(last.place.toString());
  makeRoomWithin(dir, path);
  writeFileSync(join(dir, path), content, { flag: "wx" });
}

/** Each part of `path` in turn, up to the first that is no folder. */
function* stepsTo(dir: string, path: string): Generator<{ place: Buffer; stats: Stats }> {
  let bytes = toBytes(dir);
  for (const name of path.split("/")) {
    if (["", ".", ".."].includes(name)) return;
    bytes += `/${name}`;
    const place = Buffer.from(bytes, "latin1");
    const stats = lstatSync(place, { throwIfNoEntry: false });
    if (stats) yield { place, stats };
    if (!stats?.isDirectory()) return;
  }
}

/** What cannot be read counts as nothing. */
export async function sizeOfTree(path: string): Promise<number> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  let bytes = 0;
  for (const name of await readdir(path).catch(() => [])) bytes += await sizeOfTree(join(path, name));
  return bytes;
}

async function unlock(dir: string): Promise<void> {
  if (!isFolder(dir)) return;
  await chmod(dir, 0o700);
  for (const entry of await readdir(dir, { withFileTypes: true })) {
    if (entry.isDirectory()) await unlock(join(dir, entry.name));
  }
}
