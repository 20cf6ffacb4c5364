// Reads a checkout's files into the project's objects. Git runs with the project's config, never with the checkout's.
import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { toText } from "../git.js";
import { isFolder, statWithin } from "./folders.js";
import { gitAt, keepIndex } from "./index-file.js";
import { readOwnIndex } from "./own-repository.js";
import { type CheckoutRecord, checkoutAround } from "./record.js";
import { type GitIn, gitIn, isPolpos, type Repository } from "./repository.js";
import {
  borrowing,
  cloneOf,
  gitDirOf,
  importCommit,
  isSubmodule,
  type Listing,
  objectOf,
  submodulesIn,
} from "./submodules.js";
import {
  addEntries,
  differencesBetween,
  isWithin,
  listingOf,
  ownListingLike,
  ownListingOf,
  parseEntries,
  update,
} from "./trees.js";

/** Folders that package managers fill. */
export const DEPENDENCY =
  /(^|\/)(node_modules|bower_components|\.yarn|\.pnp\.[^/]+|\.?venv|\.tox|__pypackages__|[^/]+\.egg-info|vendor|\.bundle|Pods|deps|\.dart_tool)(\/|$)/;

export interface Scan {
  /** Its index holds the files, other than those in submodules. */
  git: GitIn;
  files: Listing;
  /** Those of the files that a sparse checkout keeps off the disk. */
  hidden: Set<string>;
}

type Exclusions = Pick<CheckoutRecord, "excluded" | "copied">;

/**
 * Reads the files in `dir`: those of the commit `from`, new ones that are neither ignored nor at or below an `excluded` path,
 * and those that were added to the checkout's own repository. `.polpo/` stays as `from` has it. A repository that the agent
 * cloned or made inside counts as plain files, since its commits would be lost.
 */
export async function scan(repo: Repository, dir: string, from: string, exclusions: Exclusions): Promise<Scan> {
  const [git, own] = await Promise.all([gitAt(repo, dir, from), readOwnIndex(repo, dir)]);
  const skipped = new Set(exclusions.excluded);
  const [differing, others] = await Promise.all([
    git.entries(["diff-files", "--raw", "-z", "--no-renames", "--ignore-submodules=dirty"]),
    listNew(repo, git, skipped),
  ]);
  const [gone, edited, moved, hidden]: [string[], string[], string[], Set<string>] = [[], [], [], new Set()];
  for (let at = 0; at < differing.length; at += 2) {
    const [[was, is], path = ""] = [(differing[at] ?? "").slice(1).split(" "), differing[at + 1]];
    if (is === "000000" && own.hidden.has(path)) hidden.add(path);
    else if (isSubmodule(was) && isSubmodule(is)) moved.push(path);
    else if (!isPolpos(repo, path)) (is === "000000" || isSubmodule(is) ? gone : edited).push(path);
  }
  const tracked = own.added.length > 0 ? await listingOf(repo, from) : undefined;
  const added = own.added.filter((path) => !tracked?.has(path) && mayBeAdded(repo, dir, path, exclusions));

  let files = await ownListingOf(repo, from);
  if ([gone, edited, moved, added, others].some((paths) => paths.length > 0)) {
    for (const path of moved) await followHead(repo, git, path);
    await update(git, ["--force-remove"], gone);
    // What has gone may have hidden others.
    await addNew(
      repo,
      git,
      [...edited, ...added],
      gone.length > 0 ? await listNew(repo, git, skipped) : others,
      skipped,
    );
    const tree = await git(["write-tree", "--missing-ok"]);
    keepIndex(repo, git, tree);
    files = await ownListingLike(repo, tree, from);
  }
  const submodules = submodulesIn(files);
  if (submodules.length > 0) files = new Map(files);
  for (const [path, entry] of submodules) {
    const inner = await scanSubmodule(repo, dir, path, objectOf(entry), exclusions);
    for (const [name, file] of inner) files.set(`${path}/${name}`, file);
  }
  return { git, files, hidden };
}

async function listNew(repo: Repository, git: GitIn, skipped: Set<string>): Promise<string[]> {
  const others = await git.entries(["ls-files", "--others", "--exclude-standard", "-z"]);
  return others.filter((path) => !isPolpos(repo, path) && !isWithin(skipped, path));
}

/** Adds `paths` to the index, and the new files that `listNew` has `found`. */
async function addNew(repo: Repository, git: GitIn, paths: string[], found: string[], skipped: Set<string>) {
  const opened = new Set<string>();
  for (let others = found; ; others = await listNew(repo, git, skipped)) {
    const nested = others.filter((path) => path.endsWith("/") && !opened.has(`${path}.polpo-entry`));
    if (nested.length === 0) {
      await update(git, ["--force-remove"], [...opened]);
      return update(git, ["--add", "--remove", "--replace"], [...new Set([...paths, ...others])]);
    }
    // Git looks inside a nested repository only if the index has an entry there.
    const entry = `100644 ${await git(["hash-object", "--stdin"], { input: "" })}`;
    for (const path of nested) opened.add(`${path}.polpo-entry`);
    await addEntries(git, new Map([...opened].map((path) => [path, entry])));
  }
}

/** Not even `git add --force` adds what was copied from the user's folder, or the dependencies that setup installed. */
function mayBeAdded(repo: Repository, dir: string, path: string, { excluded, copied = excluded }: Exclusions): boolean {
  if (isPolpos(repo, path) || copied.includes(path)) return false;
  if (DEPENDENCY.test(path) && excluded.some((folder) => path.startsWith(`${folder}/`))) return false;
  return statWithin(dir, path)?.isDirectory() === false;
}

/** Points a submodule's entry at the commit that it has checked out, if the user's clone can be given that. */
async function followHead(repo: Repository, git: GitIn, path: string): Promise<void> {
  const gitDir = await gitDirOf(join(git.dir, toText(path)), checkoutAround(repo, git.dir));
  const clone = gitDir && !repo.isCache && (await cloneOf(repo, path));
  if (!clone) return;
  const probe = gitIn(repo, git.dir);
  await update(probe, ["--add"], [path]);
  const head = parseEntries(await probe.entries(["ls-files", "--stage", "-z"]), 1);
  if (await importCommit(clone, gitDir, objectOf(head.get(path)))) await addEntries(git, head);
}

/** Without a clone of the user's, only the files that differ from `commit` are listed. No tree can be made of those. */
async function scanSubmodule(
  repo: Repository,
  parent: string,
  path: string,
  commit: string,
  { excluded, copied }: Exclusions,
): Promise<Listing> {
  const dir = join(parent, toText(path));
  const clone = await cloneOf(repo, path, commit);
  const isEmpty = !statWithin(parent, path)?.isDirectory() || (await readdir(dir)).length === 0;
  if (isEmpty) return clone ? listingOf(clone, commit) : new Map();

  const below = (paths: string[]) =>
    paths.flatMap((other) => (other.startsWith(`${path}/`) ? other.slice(path.length + 1) : []));
  const exclusions = { excluded: below(excluded), copied: copied && below(copied) };
  const gitDir = await gitDirOf(dir, checkoutAround(repo, parent));
  if (clone) {
    const { files } = await scan(clone, dir, commit, exclusions);
    // The files that a submodule lacks because it was never filled were not deleted.
    return gitDir ? files : new Map([...(await listingOf(clone, commit)), ...files]);
  }

  // Setup or the agent may have cloned it. Nothing of it goes into the project's objects.
  const objects = join(repo.scratch, "objects");
  await mkdir(objects, { recursive: true });
  const isCloned = gitDir && isFolder(join(gitDir, "objects"));
  const git = repo.git.with({ env: { GIT_OBJECT_DIRECTORY: objects, ...(isCloned && borrowing(gitDir)) } });
  const fresh = { present: new Set<string>(), commits: new Map(), listings: new Map(), clones: new Map() };
  const stranger = { ...repo, ...fresh, git, top: join(repo.top, toText(path)), prefix: "" };
  const hasCommit = await git(["cat-file", "-e", commit]).then(
    () => true,
    () => false,
  );
  const from = hasCommit ? commit : await git(["mktree"], { input: "" });
  const changed = differencesBetween(
    await listingOf(stranger, from),
    (await scan(stranger, dir, from, exclusions)).files,
  );
  return new Map(changed.map(([name, seen]) => [name, seen || "000000 deleted"]));
}
