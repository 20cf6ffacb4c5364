// Returns a used folder to a state that is known to be clean, writing only the files that have changed.
// All that changed since is deleted, going by ctime, which no process can set. Git then writes the tracked files that are
// missing. The untracked files, such as installed packages, cannot be written again, so they must all be left as they were.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { toBytes } from "../git.js";
import { removeTree, writtenAt } from "./folders.js";
import { keepIndex, takeIndex } from "./index-file.js";
import { noteOf } from "./record.js";
import { type GitIn, gitIn, type Repository } from "./repository.js";
import type { Listing } from "./submodules.js";
import { listingOf } from "./trees.js";

const INDEX = "clean-index";
/**
 * Git checks each tracked file's ctime and inode as it restores, but only to the second. So it can miss a change only to a file
 * that was written this shortly before the folder was clean, and writing one changes the time of the folder that holds it.
 */
const SAME_SECOND_MS = 2000;
const PAUSE_EVERY = 2000;
/** Tools write these whenever they run, and need none of them. */
const DISPENSABLE = /(^|\/)(__pycache__(\/|$)|\.lock$|\.package-lock\.json$)/;

/** It is kept in memory alone, so nothing that an agent or a crash did to the disk can vouch for a folder. */
export interface CleanState {
  /** By the file system's clock. */
  at: number;
  tree: string;
  /** Of the folder itself, and so of every folder that git makes. */
  mode: number;
  /** A hash of all that `tree` lacks, but for the `dispensable` files. Those may go, and no other may take their place. */
  untracked: string;
  dispensable: Set<string>;
  emptyFolders: Set<string>;
}

/** Call it while the folder is clean, with an index that holds its `tree`. */
export async function noteClean(repo: Repository, git: GitIn, tree: string): Promise<CleanState> {
  const { mode } = fs.statSync(git.dir);
  const left = await sweep(git.dir, await listingOf(repo, tree), { at: Number.POSITIVE_INFINITY, mode });
  keepIndex(repo, git, tree, INDEX);
  return { at: clockOf(repo, git.dir), tree, mode, ...left };
}

/** Leaves `dir` with the files of `tree`, the untracked ones of `clean`, and no `.git`. Undefined if that cannot be done. */
export async function restoreClean(
  repo: Repository,
  dir: string,
  clean: CleanState,
  tree: string,
): Promise<{ git: GitIn; clean: CleanState } | undefined> {
  const git = gitIn(repo, dir);
  if (takeIndex(repo, git, INDEX) !== clean.tree || fs.lstatSync(dir).mode !== clean.mode) return undefined;
  await removeTree(join(dir, ".git"));
  const left = await sweep(dir, await listingOf(repo, clean.tree), clean);
  if (left.untracked !== clean.untracked || left.emptyFolders.size !== clean.emptyFolders.size) return undefined;
  await git(["read-tree", "--reset", "-u", tree]);
  for (const name of [INDEX, "index"]) keepIndex(repo, git, tree, name);
  return { git, clean: { ...clean, at: clockOf(repo, dir), tree } };
}

/** The time by the clock of the file system that holds `dir`, which is coarser than the process's. */
export function clockOf(repo: Repository, dir: string): number {
  const file = noteOf(repo, dir, "clock");
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, "\n");
  return fs.statSync(file).ctimeMs;
}

/** Deletes what has changed since `at`, and describes the untracked files that are left. It follows no link. */
async function sweep(
  dir: string,
  tracked: Listing,
  clean: Pick<CleanState, "at" | "mode"> & Partial<CleanState>,
): Promise<Pick<CleanState, "untracked" | "dispensable" | "emptyFolders">> {
  const [top, hash] = [`${toBytes(dir)}/`, createHash("sha256")];
  const [dispensable, emptyFolders] = [new Set<string>(), new Set<string>()];
  let seen = 0;
  /** Resolves with whether anything is left in it. */
  async function visit(folder: string, { ctimeMs }: fs.Stats): Promise<boolean> {
    const isLeftToGit = ctimeMs < clean.at - SAME_SECOND_MS;
    let holdsAny = false;
    for (const name of fs.readdirSync(Buffer.from(top + folder, "latin1"), "latin1").sort()) {
      const path = folder + name;
      if (path === ".git") continue;
      if (isLeftToGit && tracked.has(path)) {
        holdsAny = true;
        continue;
      }
      if (++seen % PAUSE_EVERY === 0) await setImmediate();
      const place = Buffer.from(top + path, "latin1");
      const stats = fs.lstatSync(place);
      const isKept = stats.isDirectory() ? await keepsFolder(path, stats) : keepsFile(path, stats);
      if (isKept) holdsAny = true;
      else (stats.isDirectory() ? fs.rmdirSync : fs.unlinkSync)(place);
    }
    return holdsAny;
  }
  async function keepsFolder(path: string, stats: fs.Stats): Promise<boolean> {
    const { mode } = stats;
    if (!(await visit(`${path}/`, stats))) {
      if (clean.emptyFolders?.has(path) === false) return false;
      emptyFolders.add(path);
    }
    if (mode !== clean.mode) hash.update(`${path}\0${mode}\0`);
    return true;
  }
  function keepsFile(path: string, stats: fs.Stats): boolean {
    const { ino, mode, nlink, size, mtimeMs, ctimeMs } = stats;
    if (tracked.has(path)) return ctimeMs < clean.at;
    if (writtenAt(stats) >= clean.at) return false;
    const stamp = `${path}\0${ino} ${mode} ${nlink > 1} ${size} ${mtimeMs}\0`;
    if (!DISPENSABLE.test(path)) hash.update(stamp);
    else if (clean.dispensable?.has(stamp) === false) return false;
    else dispensable.add(stamp);
    return true;
  }
  await visit("", fs.lstatSync(dir));
  return { untracked: hash.digest("hex"), dispensable, emptyFolders };
}
