// Removes the refs that we keep under `refs/polpo/`, once they hold nothing that is needed or would be lost.
import type { Checkouts } from "../../domain/ports/checkouts.js";
import { containsWork } from "./containment.js";
import { idOf } from "./layout.js";
import { deleteRefs } from "./refs.js";
import { headOf, type Repository } from "./repository.js";
import { cloneOf, SUBMODULE_REFS, split } from "./submodules.js";
import { listingOf } from "./trees.js";

type Prune = Checkouts["prune"];

export async function pruneRefs(
  repo: Repository,
  ...[old, { dryRun, unlanded }]: Parameters<Prune>
): ReturnType<Prune> {
  const head = await headOf(repo);
  const result = { count: 0, unlanded: 0 };
  async function remove(holder: Repository, refs: string[]): Promise<void> {
    result.count += refs.length;
    if (!dryRun) await deleteRefs(holder, refs);
  }

  const refs: string[] = [];
  for (const { ref, commit, at } of await datedRefs(repo, `${repo.namespace}/`)) {
    const [kind, name = ""] = ref.slice(repo.namespace.length + 1).split("/");
    const isClaim = kind === "lines" || kind === "making";
    const owner = kind === "former" ? at < old.before && "gone" : await (isClaim ? old.branch : old.task)(idOf(name));
    if (!owner) continue;
    // A mission that may yet go on needs its claim, unless a new branch from HEAD would have all its work.
    const isHeld = owner === "gone" && (await isOnBranch(repo, commit));
    if (owner === "landed" || isHeld || (await containsWork(repo, head, commit))) refs.push(ref);
    else if (isClaim && owner !== "gone") continue;
    else if (unlanded) refs.push(ref);
    else result.unlanded++;
  }
  await remove(repo, refs);

  // A branch of the project may point at any of these, so they go only once the submodule's own branches have them.
  for (const { path } of split(await listingOf(repo, head)).submodules) {
    const clone = await cloneOf(repo, path);
    if (!clone) continue;
    const held: string[] = [];
    for (const { ref, commit, at } of await datedRefs(clone, SUBMODULE_REFS))
      if (at < old.before && (await isOnBranch(clone, commit))) held.push(ref);
    await remove(clone, held);
  }
  return result;
}

async function datedRefs({ git }: Repository, prefix: string): Promise<{ ref: string; commit: string; at: number }[]> {
  const lines = await git(["for-each-ref", "--format=%(refname) %(objectname) %(committerdate:unix)", prefix]);
  return (lines ? lines.split("\n") : []).map((line) => {
    const [ref = "", commit = "", seconds] = line.split(" ");
    return { ref, commit, at: Number(seconds) * 1000 };
  });
}

async function isOnBranch({ git }: Repository, commit: string): Promise<boolean> {
  return (await git(["for-each-ref", "--count=1", "--contains", commit, "refs/heads/", "refs/remotes/"])) !== "";
}
