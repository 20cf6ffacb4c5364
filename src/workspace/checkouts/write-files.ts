// Puts commits' files into a checkout and its submodules.
import { copyFile, mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { toText } from "../git.js";
import { makeWritable, removeTree, statWithin } from "./folders.js";
import { linkToProject, writeOwnRepository } from "./own-repository.js";
import { folderOf, noteOf, readRecord, tasksWithCheckouts } from "./record.js";
import { type GitIn, gitIn, type Repository } from "./repository.js";
import type { Scan } from "./scan.js";
import { cloneOf, type Listing, split } from "./submodules.js";
import { addEntries, differencesBetween, listingOf, update, writeOwnTree } from "./trees.js";

/** Fills an empty folder, as sparsely as the user's is filled, and gives it a repository of its own. */
export async function fill(repo: Repository, dir: string, commit: string): Promise<GitIn> {
  const git = gitIn(repo, dir);
  await git(["read-tree", "--reset", "-u", commit], { config: [`core.sparseCheckout=${repo.isSparse}`] });
  await giveRepository(repo, git, commit, { isSparse: repo.isSparse, hasAdded: false });
  for (const submodule of split(await listingOf(repo, commit)).submodules) {
    const clone =
      statWithin(dir, submodule.path)?.isDirectory() && (await cloneOf(repo, submodule.path, submodule.commit));
    if (clone) await fill(clone, join(dir, toText(submodule.path)), submodule.commit);
  }
  return git;
}

/**
 * Turns the scanned files into those of `target`, which `tree` holds if it is given. Ignored files stay. A file that a sparse
 * checkout hides stays hidden unless it changes. Resolves with those that do.
 */
export async function rewrite(repo: Repository, scanned: Scan, target: Listing, tree?: string): Promise<string[]> {
  const { git, files } = scanned;
  const [from, to] = [split(files), split(target)];
  const hidden = [...scanned.hidden].filter((path) => files.get(path) === target.get(path));
  const changed = differencesBetween(from.own, to.own).map(([path]) => path);
  if (changed.length > 0) {
    makeWritable(git.dir, changed);
    for (const { path } of from.submodules) {
      const isDropped = !to.submodules.some((other) => other.path === path);
      if (isDropped && statWithin(git.dir, path)) await removeTree(join(git.dir, toText(path)));
    }
    const shown = new Map(to.own);
    for (const path of hidden) shown.delete(path);
    await update(git, ["--force-remove"], hidden);
    await git(["read-tree", "--reset", "-u", (hidden.length === 0 && tree) || (await writeOwnTree(repo, shown))]);
  }

  for (const { path, commit, files: wanted } of to.submodules) {
    const clone = statWithin(git.dir, path)?.isDirectory() && (await cloneOf(repo, path, commit));
    if (!clone) continue;
    const inner = gitIn(clone, join(git.dir, toText(path)));
    const was = statWithin(inner.dir, ".git") && from.submodules.find((other) => other.path === path);
    if (was?.commit === commit && differencesBetween(was.files, wanted).length === 0) continue;
    const present = was?.files ?? new Map();
    await addEntries(inner, split(present).own);
    await rewrite(clone, { git: inner, files: present, hidden: new Set() }, wanted);
    await resetRepository(clone, inner, commit, { files: wanted, hidden: [] });
  }
  return hidden;
}

/** Replaces the folder's own repository by one at `head`. Those of the new `files` that git would ignore are added to it. */
export async function resetRepository(
  repo: Repository,
  git: GitIn,
  head: string,
  { files, hidden }: { files: Listing; hidden: string[] },
): Promise<void> {
  const tracked = await listingOf(repo, head);
  const created = new Map([...split(files).own].filter(([path]) => !tracked.has(path)));
  const probe = gitIn(repo, git.dir);
  if (created.size > 0) await addEntries(probe, created);
  const ignored = created.size > 0 ? await probe.entries(["ls-files", "-ci", "--exclude-standard", "-z"]) : [];
  await git(["read-tree", "--reset", head]);
  await update(git, ["--add", "--replace"], ignored);
  await update(
    git,
    ["--skip-worktree"],
    hidden.filter((path) => tracked.has(path)),
  );
  await giveRepository(repo, git, head, { isSparse: repo.isSparse || hidden.length > 0, hasAdded: ignored.length > 0 });
}

/** Starts the folder's own repository anew, with the index of `git`. */
export async function giveRepository(
  repo: Repository,
  git: GitIn,
  head: string,
  { isSparse, hasAdded }: Record<"isSparse" | "hasAdded", boolean>,
): Promise<void> {
  const copy = noteOf(repo, git.dir, "sparse");
  await mkdir(dirname(copy), { recursive: true });
  if (isSparse) await copyFile(git.index, copy);
  await writeOwnRepository(repo, git.dir, head, git.index, !isSparse && !hasAdded);
}

/** After the project has moved, its checkouts must borrow their objects from its new place. */
export async function followProject(repo: Repository): Promise<void> {
  async function link(holder: Repository, dir: string, commit: string): Promise<void> {
    await linkToProject(holder, dir);
    for (const submodule of split(await listingOf(holder, commit)).submodules) {
      const clone =
        statWithin(dir, submodule.path)?.isDirectory() && (await cloneOf(holder, submodule.path, submodule.commit));
      if (clone) await link(clone, join(dir, toText(submodule.path)), submodule.commit);
    }
  }
  for (const taskId of await tasksWithCheckouts(repo)) {
    // One that is damaged must not hold up the others.
    await readRecord(repo, taskId)
      .then((record) => record && link(repo, folderOf(repo, taskId), record.base))
      .catch(() => {});
  }
}
