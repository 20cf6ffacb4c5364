// Untracked files, here, are those that will not land, and that neither setup nor copyFiles made: ignored ones, empty folders, and
// what checks left. They wait beside the checkout while its work is verified. Each moves by one rename, so a kill loses none.
import { existsSync } from "node:fs";
import { lstat, readdir, readFile, rename } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import type { Preparation } from "../../domain/ports/checkouts.js";
import { undefinedIfMissing } from "../../lib/errors.js";
import { toBytes, toText } from "../git.js";
import { alteredAmong, watchedAmong } from "./altered-files.js";
import { cargoTargetsAmong, renewBackdated } from "./cargo-builds.js";
import { copyFiles } from "./copy-files.js";
import { isFolder, makeRoomWithin, makeWritable, removeEmpty, removeTree, statWithin, writeWithin } from "./folders.js";
import { type CheckLog, noteNotByHand, noteWait, readLog } from "./hand-edits.js";
import { gitAt } from "./index-file.js";
import { nameOf } from "./layout.js";
import { readOwnIndex, stashesIn } from "./own-repository.js";
import { asideOf, type CheckoutRecord, folderOf, placeOf, readRecord, writeRecord } from "./record.js";
import { gitIn, isPolpos, projectPath, type Repository } from "./repository.js";
import { DEPENDENCY } from "./scan.js";
import { borrowing } from "./submodules.js";
import { type Difference, isWithin, listingOf } from "./trees.js";

/** Past this many, all that is in a folder of setup's counts as setup's. */
const MAX_SETUP_FILES = 10_000;
/** More than this is a fresh install rather than a patch. */
const MAX_ALTERED = 200;

/**
 * Resolves with all that is aside. Of two versions of a file, the first set aside stays. With `alteredToo`, changed files of
 * setup's go aside as well, and if one is changed or gone, the rest of what it made is removed, to be made again.
 */
export async function setAside(
  repo: Repository,
  { taskId, setup }: Preparation,
  { alteredToo = false } = {},
): Promise<string[]> {
  const record = await readRecord(repo, taskId);
  if (!record) return [];
  const [dir, aside] = [folderOf(repo, taskId), asideOf(repo, taskId)];
  const untracked = await listUntracked(repo, dir, record.held);
  const [excluded, targets] = [new Set(record.excluded), cargoTargetsAmong(untracked)];
  const furnished = new Set([...(record.furnished ?? record.excluded), ...record.fromSetup.map(([path]) => path)]);
  // An older record does not tell which empty folders are setup's.
  const emptyFolders = setup && !record.emptyFolders ? undefined : new Set(record.emptyFolders);
  const stays = (path: string) =>
    isPolpos(repo, path) ||
    isWithin(furnished, path) ||
    isWithin(targets, path) ||
    (isEmptyFolder(path) && (!emptyFolders || emptyFolders.has(path))) ||
    (DEPENDENCY.test(path) && (!setup || isWithin(excluded, path)));
  const watched = alteredToo ? watchedAmong(record, untracked.filter(stays)) : [];
  const found = alteredAmong(
    repo,
    taskId,
    record,
    watched.filter((path) => !isEmptyFolder(path)),
  );
  const altered = found.length > MAX_ALTERED ? found.filter((path) => !DEPENDENCY.test(path)) : found;
  const isSpoiled = found.length > 0 || (alteredToo && filesAmong(watched) < (record.fileCount ?? 0));
  // A file of the work may lie in a folder that is about to be removed.
  if (isSpoiled) writeRecord(repo, taskId, { ...record, state: "away", altered, isSetupDue: true });
  const ends = [repo.dirOf(taskId), dir, ...(record.emptyFolders ?? []).map((path) => resolve(dir, toText(path)))];
  for (const path of [...untracked.filter((path) => !stays(path)), ...altered]) {
    const from = resolve(dir, toText(path));
    makeWritable(dir, [`${path}/`]);
    const isThere = await lstat(join(aside, toText(path))).catch(() => undefined);
    if (isThere || !(await moveFile(dir, aside, path))) await removeTree(from);
    await removeEmpty(dirname(from), ...ends);
  }
  for (const path of isSpoiled ? record.excluded : []) {
    if (isPolpos(repo, path) || isWithin(targets, path) || !statWithin(dir, path)) continue;
    makeWritable(dir, [path]);
    await removeTree(join(dir, toText(path)));
  }
  if (targets.size > 0) renewBackdated(dir, (await listingOf(repo, record.held)).keys());
  return listAside(repo, taskId);
}

/** From the project's folder. */
export async function listAside(repo: Repository, taskId: string): Promise<string[]> {
  const aside = asideOf(repo, taskId);
  const paths = isFolder(aside) ? await listUntracked(repo, aside) : [];
  return paths.map((path) => projectPath(repo, path) + (isEmptyFolder(path) ? "/" : ""));
}

/**
 * An untracked file gives way only to a file in its place that the checkout's commit has, or that a person has made.
 * The task may be shown as waiting already, so a person may be at work in the checkout all the while.
 */
export async function putBack(repo: Repository, taskId: string): Promise<void> {
  const [dir, aside] = [folderOf(repo, taskId), asideOf(repo, taskId)];
  const record = await readRecord(repo, taskId);
  noteWait(repo, taskId);
  const log = record?.state === "reviewed" ? readLog(repo, taskId) : undefined;
  if (record && log) await noteDeleted(repo, taskId, record.held, log);
  if (!record || !isFolder(aside)) return;
  if (record.exact === "now") writeRecord(repo, taskId, { ...record, exact: "before" });
  const tracked = new Set((await listingOf(repo, record.held)).keys());
  for (const path of await listUntracked(repo, aside)) {
    const there = statWithin(dir, path.replace(/\/$/, ""));
    const isInTheWay = there && (isEmptyFolder(path) || there.isDirectory() || log?.isByHand(path));
    if (isWithin(tracked, path) || isInTheWay) continue;
    noteNotByHand(repo, taskId, aside, path);
    await moveFile(aside, dir, path);
  }
  await removeTree(aside);
}

/** Only its folder's time tells who deleted a file, and a file that returns or a person's editor will change that. */
async function noteDeleted(repo: Repository, taskId: string, held: string, log: CheckLog): Promise<void> {
  const dir = folderOf(repo, taskId);
  const deleted = await (await gitAt(repo, dir, held)).entries(["ls-files", "--deleted", "-z"]);
  if (deleted.length === 0) return;
  const { hidden } = await readOwnIndex(repo, dir);
  for (const path of deleted) if (!hidden.has(path) && !log.isByHand(path)) noteNotByHand(repo, taskId, dir, path);
}

/** What setup and copyFiles have just left. */
export async function leftBySetup(
  repo: Repository,
  taskId: string,
  record: Pick<CheckoutRecord, "held" | "excluded">,
): Promise<Pick<CheckoutRecord, "furnished" | "emptyFolders" | "fileCount">> {
  const untracked = await listUntracked(repo, folderOf(repo, taskId), record.held);
  const own = untracked.filter((path) => !DEPENDENCY.test(path));
  const files = own.filter((path) => !isEmptyFolder(path));
  return {
    furnished: files.length > MAX_SETUP_FILES ? undefined : files,
    emptyFolders: own.filter(isEmptyFolder),
    fileCount: filesAmong(watchedAmong(record, untracked)),
  };
}

/** Before a checkout goes, saves its stashes, and the files that its checks name and `tree` lacks. Resolves with the folder of all that is saved. */
export async function saveNamed(
  repo: Repository,
  taskId: string,
  { named = [], attempt, excluded }: CheckoutRecord,
  tree: string,
): Promise<string | undefined> {
  const isInside = (pattern: string) =>
    !/^(\.\.|\.git)(\/|$)/.test(relative(repo.top, resolve(repo.top, repo.prefix, pattern)));
  const copy = named.filter((pattern) => !pattern.startsWith("/") && isInside(pattern));
  const target = savedOf(repo, taskId, attempt);
  if (!repo.isCache) await saveStashes(repo, join(folderOf(repo, taskId), ".git"), target);
  if (copy.length === 0) return isFolder(target) ? target : undefined;
  const kept = await listingOf(repo, tree);
  const isCopied = (path: string) => excluded.includes(path) && existsSync(join(repo.top, toText(path)));
  const isOnlyCopy = (path: string) =>
    !kept.has(path) && !path.startsWith(".git/") && !DEPENDENCY.test(path) && !isCopied(path);
  for (const top of [asideOf(repo, taskId), folderOf(repo, taskId)]) {
    if (!isFolder(top)) continue;
    await copyFiles({ ...repo, top }, target, { copy, signal: new AbortController().signal }, isOnlyCopy);
  }
  return isFolder(target) ? target : undefined;
}

/** Saves files that will not land as they are, since a person may have been at them. */
export async function saveChanged(
  repo: Repository,
  taskId: string,
  attempt: string,
  changed: Difference[],
): Promise<void> {
  const [dir, target] = [folderOf(repo, taskId), savedOf(repo, taskId, attempt)];
  for (const [path] of changed.filter(([path]) => statWithin(dir, path)?.isFile())) {
    const name = toText(path);
    await writeWithin(target, name, await readFile(join(dir, name)));
  }
}

/** Each as a patch, with its untracked files. Git reads only the objects of the checkout's repository. */
async function saveStashes({ git }: Repository, gitDir: string, target: string): Promise<void> {
  const diff = (...commits: string[]) =>
    git
      .run(["diff-tree", "-p", "--binary", "--root", "--no-commit-id", ...commits, "--"], { env: borrowing(gitDir) })
      .then(
        ({ output }) => output,
        // It has no untracked files, or the agent has damaged it.
        () => Buffer.alloc(0),
      );
  for (const stash of await stashesIn(gitDir)) {
    const patch = Buffer.concat([await diff(`${stash}^1`, stash), await diff(`${stash}^3`)]);
    if (patch.length > 0) await writeWithin(target, `stash-${stash.slice(0, 12)}.patch`, patch);
  }
}

function savedOf(repo: Repository, taskId: string, attempt: string): string {
  return join(`${placeOf(repo, taskId)}.saved`, nameOf(attempt));
}

/** An empty folder has a slash at its end. */
async function listUntracked(repo: Repository, dir: string, commit?: string): Promise<string[]> {
  const git = commit ? await gitAt(repo, dir, commit) : gitIn(repo, dir);
  const found: string[] = [];
  // Git names a folder without tracked files as a whole, and would pass over the empty ones in it.
  async function visit(folder: string): Promise<void> {
    const place = Buffer.from(`${toBytes(dir)}/${folder}`, "latin1");
    const entries = await readdir(place, { encoding: "latin1", withFileTypes: true }).catch(() => undefined);
    if (entries?.some(({ name }) => name === ".git")) return void found.push(folder.slice(0, -1));
    if (entries?.length === 0 && folder !== `${toBytes(repo.prefix)}/`) found.push(folder);
    for (const entry of entries ?? []) {
      if (entry.isDirectory()) await visit(`${folder}${entry.name}/`);
      else found.push(folder + entry.name);
    }
  }
  for (const path of await git.entries(["ls-files", "--others", "--directory", "-z"])) {
    if (path.endsWith("/")) await visit(path);
    else found.push(path);
  }
  return found;
}

function isEmptyFolder(path: string): boolean {
  return path.endsWith("/");
}

function filesAmong(paths: string[]): number {
  return paths.filter((path) => !isEmptyFolder(path)).length;
}

/** False if a file or a link stands where its folder would be. */
async function moveFile(from: string, to: string, path: string): Promise<boolean> {
  const name = toText(path).replace(/\/$/, "");
  if (!makeRoomWithin(to, name)) return false;
  await rename(join(from, name), join(to, name)).catch(undefinedIfMissing);
  return true;
}
