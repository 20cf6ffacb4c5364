import { constants } from "node:fs";
import { copyFile, lstat, stat } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import type { Preparation } from "../../domain/ports/checkouts.js";
import { PolpoError, undefinedIfMissing } from "../../lib/errors.js";
import { parseGlob } from "../../lib/files/pattern.js";
import { type Entry, walk } from "../../lib/files/walk.js";
import { toBytes } from "../git.js";
import { copyLink } from "../trees/moves.js";
import { makeRoomWithin } from "./folders.js";
import type { Layout } from "./layout.js";

/**
 * Copies the files, folders and globs of `copy` into the checkout at `dir`, and returns their paths as git has them.
 * It passes over what is missing, and never replaces a committed file. A link is followed only where it is named itself.
 * One that leads into the user's folder leads into the checkout instead.
 */
export async function copyFiles(
  layout: Layout,
  dir: string,
  { copy, signal }: Pick<Preparation, "copy" | "signal">,
  isWanted: (path: string) => boolean = () => true,
): Promise<string[]> {
  const copied: string[] = [];
  for (const pattern of copy) {
    for await (const { path, kind } of find(layout, pattern, signal)) {
      const name = relative(layout.top, path);
      const target = join(dir, name);
      if (!isWanted(toBytes(name)) || (await lstat(target).catch(undefinedIfMissing))) continue;
      if (!makeRoomWithin(dir, name)) continue;
      if (kind === "link") copyLink(path, target, [[layout.top, dir]]);
      else await copyFile(path, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
      copied.push(toBytes(name));
    }
  }
  return copied;
}

/** A text that changes whenever `copyFiles` would copy something else. */
export async function stampOfCopies(
  layout: Layout,
  { copy, signal }: Pick<Preparation, "copy" | "signal">,
): Promise<string> {
  const stamps: string[] = [];
  for (const pattern of copy) {
    for await (const { path, kind } of find(layout, pattern, signal)) {
      const stats = await (kind === "link" ? lstat : stat)(path).catch(undefinedIfMissing);
      stamps.push(`${path} ${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`);
    }
  }
  return stamps.sort().join("\0");
}

async function* find(
  { top, prefix }: Layout,
  pattern: string,
  signal: AbortSignal,
): AsyncGenerator<Omit<Entry, "relative">> {
  const path = resolve(top, prefix, pattern);
  if (/^(\.\.|\.git)(\/|$)/.test(relative(top, path))) {
    const message = `settings.copyFiles has "${pattern}", which is not among the repository's files. Let settings.setup copy it.`;
    throw new PolpoError("invalid_config", message);
  }
  const named = await stat(path).catch(undefinedIfMissing);
  if (named?.isFile()) return yield { path, kind: "file" };
  const glob = named ? { base: path, depth: Number.POSITIVE_INFINITY, matches: () => true } : await parseGlob(pattern);
  const select = ({ kind, relative }: Entry) => (kind === "file" || kind === "link") && glob.matches(relative);
  for await (const batch of walk(resolve(top, prefix, glob.base), { depth: glob.depth, select, signal })) yield* batch;
}
