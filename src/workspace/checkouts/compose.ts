// Writes a composed tree for a task that has a checkout. Its files come from the commits that were reviewed, and its
// dependencies from the checkout, which is only read.
import { join, posix } from "node:path";
import type { Commits } from "../../domain/ports/checkouts.js";
import type { ComposedTree } from "../../domain/ports/workspace.js";
import { toBytes, toText } from "../git.js";
import { isCargoTarget } from "../trees/build-files.js";
import { Copier, type Destination } from "../trees/copier.js";
import { notedVenvs, noteVenvs } from "../trees/environment.js";
import { setUpAt } from "./altered-files.js";
import { commitTree } from "./commits.js";
import { copyAt } from "./copies.js";
import { makeRoomWithin, statWithin } from "./folders.js";
import { gitAt } from "./index-file.js";
import { type CheckoutRecord, folderOf, readRecord } from "./record.js";
import type { Repository } from "./repository.js";
import { DEPENDENCY } from "./scan.js";
import { holderOf, isSubmodule, type Listing } from "./submodules.js";
import { inverse, isWithin, listingOf, revert, writeTree } from "./trees.js";

/** Resolves with the project's folder in the copy, or with undefined if the checkout is gone. */
export async function composeFromCommits(
  repo: Repository,
  taskId: string,
  commits: Pick<Commits, "base" | "work">,
  tree: ComposedTree,
  destination: Destination,
): Promise<string | undefined> {
  const record = await readRecord(repo, taskId);
  if (!record) return undefined;
  const dir = folderOf(repo, taskId);
  const furnished = revert(await listingFor(repo, commits, tree), inverse(record.fromSetup));
  const [written, ignored] = await Promise.all([writeTree(repo, furnished), dependenciesIn(repo, dir, record)]);
  // A build goes by the times of files, and must find every source newer than what it made of other sources.
  const isFresh = ignored.some((path) => !DEPENDENCY.test(path) && !record.copied?.includes(path));
  const copy = await copyAt(repo, dir, await commitTree(repo, written, [commits.base], "A tree to check\n"), {
    isFresh,
  });

  const moves = [dir, repo.top].map((folder): [string, string] => [folder, copy]);
  const [copier, since] = [new Copier(moves, destination), setUpAt(repo, taskId)];
  for (const path of ignored) {
    const name = toText(path);
    if (!statWithin(dir, path) || statWithin(copy, path) || !makeRoomWithin(copy, name)) continue;
    if (record.copied?.includes(path)) await copier.whole(join(dir, name), join(copy, name));
    else await copier.ignored(join(dir, name), join(copy, name), since);
  }
  for (const folder of record.emptyFolders ?? []) makeRoomWithin(copy, toText(folder));
  noteVenvs(copy, notedVenvs(dir));
  for (const path of [...tree.take, ...Object.keys(tree.write ?? {})].map((path) => fromTop(repo, path)))
    if (statWithin(copy, path)) copier.date(join(copy, toText(path)), { isNewer: true });
  return join(copy, repo.prefix);
}

async function listingFor(
  repo: Repository,
  commits: Pick<Commits, "base" | "work">,
  { base, take, write = {} }: ComposedTree,
): Promise<Listing> {
  const [start, work] = [await listingOf(repo, commits.base), await listingOf(repo, commits.work)];
  const [own, other] = base === "start" ? [start, work] : [work, start];
  if (take.length === 0 && Object.keys(write).length === 0) return own;
  const entries = new Map(take.map((path) => [fromTop(repo, path), other.get(fromTop(repo, path))]));
  for (const [name, input] of Object.entries(write)) {
    const path = fromTop(repo, name);
    const { git } = await holderOf(repo, own, path);
    const mode = (own.get(path) ?? other.get(path))?.startsWith("100755") ? "100755" : "100644";
    entries.set(path, `${mode} ${await git(["hash-object", "-w", "--stdin"], { input })}`);
  }
  // A file may take the place of a folder, or lie in one that takes the place of a file.
  const placed = [...entries].filter((pair): pair is [string, string] => pair[1] !== undefined);
  const files = new Set(placed.flatMap(([path, entry]) => (isSubmodule(entry) ? [] : path)));
  const folders = new Set(placed.flatMap(([path]) => foldersOf(path)));
  const stays = ([path, entry]: [string, string]) =>
    !entries.has(path) && !isWithin(files, path) && (isSubmodule(entry) || !folders.has(path));
  return new Map([...[...own].filter(stays), ...placed]);
}

/** What setup and copyFiles made, and the dependencies and Cargo's builds that are there besides. Parents come first. */
async function dependenciesIn(repo: Repository, dir: string, record: CheckoutRecord): Promise<string[]> {
  const git = await gitAt(repo, dir, record.held);
  const found = (await git.entries(["ls-files", "--others", "--directory", "-z"])).map((path) =>
    path.replace(/\/$/, ""),
  );
  const others = found.filter((path) => DEPENDENCY.test(path) || isCargoTarget(join(dir, toText(path))));
  return [...new Set([...record.excluded, ...others])].sort();
}

function fromTop({ prefix }: Repository, path: string): string {
  return toBytes(posix.join(prefix, path));
}

function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
