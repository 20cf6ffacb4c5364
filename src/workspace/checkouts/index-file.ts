// Our own index of a checkout's files, kept beside it. It knows their sizes and times, so git reads only those that have changed.
// It is linked, not copied: git goes by an index's own time to tell which files may have changed in the second that it was written.
import fs from "node:fs";
import { dirname } from "node:path";
import { treeOf } from "./commits.js";
import { stampOf } from "./folders.js";
import { noteOf } from "./record.js";
import { type GitIn, gitIn, type Repository } from "./repository.js";

/** Git for the files in `dir`, with an index that holds `commit`. */
export async function gitAt(repo: Repository, dir: string, commit: string): Promise<GitIn> {
  const tree = await treeOf(repo, commit);
  const git = gitIn(repo, dir);
  if (takeIndex(repo, git) === tree) return git;
  await git(["read-tree", "--reset", tree]).catch(() => {
    fs.rmSync(git.index, { force: true });
    return git(["read-tree", tree]);
  });
  await git(["update-index", "-q", "--ignore-submodules", "--refresh"], { allowExitOne: true });
  keepIndex(repo, git, tree);
  return git;
}

/** Keeps the index of `git`, which holds `tree`, under this name. */
export function keepIndex(repo: Repository, git: GitIn, tree: string, name = "index"): void {
  const kept = noteOf(repo, git.dir, name);
  try {
    fs.mkdirSync(dirname(kept), { recursive: true });
    fs.rmSync(kept, { force: true });
    fs.linkSync(git.index, kept);
    fs.writeFileSync(`${kept}.tree`, `${stampOf(fs.statSync(git.index))}\n${tree}`);
  } catch {
    // Without it, the next scan reads every file.
  }
}

/** Gives `git` the index that was kept under this name, if there is one. Returns its tree, if that is known. */
export function takeIndex(repo: Repository, git: GitIn, name = "index"): string | undefined {
  const kept = noteOf(repo, git.dir, name);
  try {
    fs.linkSync(kept, git.index);
    const [stamp, tree] = fs.readFileSync(`${kept}.tree`, "utf8").split("\n");
    return stamp === stampOf(fs.statSync(git.index)) ? tree : undefined;
  } catch {
    return undefined;
  }
}
