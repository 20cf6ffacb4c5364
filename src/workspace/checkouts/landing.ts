// How a task starts from its target branch, merges with it and lands on it, wherever that branch is kept.
import type { Commits, TargetBranch } from "../../domain/ports/checkouts.js";
import type { Landing, Merge } from "../../domain/review/work.js";
import { PolpoError } from "../../lib/errors.js";
import { commitToLand, treeOf } from "./commits.js";
import { containsLanded, containsWork } from "./containment.js";
import { isAncestor } from "./refs.js";
import { headOf, type Repository } from "./repository.js";
import { cloneOf } from "./submodules.js";
import { changedSubmodules, mergeTrees } from "./three-way.js";

export interface Tip {
  branch: string;
  commit: string;
}

export interface Start extends Tip {
  /** The branch follows HEAD, but could not. */
  lacksHead?: true;
}

/** A target branch, in the project's repository or on a remote. Hold a mutex while using one. */
export interface Branch<T extends Tip = Tip> {
  repo: Repository;
  followsHead: boolean;
  sync?: TargetBranch["sync"];
  /** Makes the branch, at HEAD, if there is none yet. */
  tip(): Promise<T>;
  /** Undefined if the branch is no longer at `from`. */
  advance(from: T, commit: string): Promise<T | undefined>;
  /** Called before the branch leaves `from` to follow HEAD. */
  keepFormer?(from: T, head: string): Promise<void>;
}

/** Where a new checkout starts, which must have the commits in `needs`. A branch follows HEAD once HEAD has its work. */
export async function startOf<T extends Tip>(target: Branch<T>, needs: string[]): Promise<Start> {
  const { repo, sync } = target;
  let tip = await target.tip();
  const head = target.followsHead ? await headOf(repo) : tip.commit;
  if (head !== tip.commit && (await containsWork(repo, head, tip.commit))) {
    await target.keepFormer?.(tip, head);
    tip = (await target.advance(tip, head)) ?? (await target.tip());
  }
  if (sync && !(await isAncestor(repo, sync.commit, tip.commit))) return { ...tip, commit: sync.start };
  for (const needed of needs) {
    if (await containsLanded(repo, tip.commit, needed)) continue;
    const message = `The branch ${tip.branch} lacks commit ${needed.slice(0, 12)}, the work of a task that this one depends on. Merge that commit into the branch (with \`git merge -s ours\` if its work is there in another form), then retry.`;
    throw new PolpoError("invalid_config", message);
  }
  return (await isAncestor(repo, head, tip.commit)) ? tip : { ...tip, lacksHead: true };
}

/** Makes one commit of the task's work on `tip`, with markers in any conflict. It moves no ref. */
export async function mergeOnto(
  repo: Repository,
  taskId: string,
  { branch, commit: onto }: Tip,
  { base: start, work, message, target: { sync } }: Commits & { message: string; target: TargetBranch },
): Promise<Merge> {
  const merged = sync && !(await isAncestor(repo, sync.commit, onto)) ? sync.commit : undefined;
  // The branch has yet to get the merge that the task started from, so that counts as part of the work.
  const base = merged && start === sync?.start ? await repo.git(["rev-parse", `${start}^`]) : start;
  const { tree, conflicts } = await mergeTrees(repo, { base, work, onto, branch });
  const isEmpty = !merged && tree === (await treeOf(repo, onto));
  const commit = isEmpty ? onto : await commitToLand(repo, taskId, { tree, onto, work, message, merged });
  return { branch, onto, commit, conflicts };
}

/** Moves the branch to the merge's commit, or to its batch's. Undefined if the branch has moved on without it. */
export async function landOn<T extends Tip>(target: Branch<T>, merge: Merge): Promise<Landing | undefined> {
  const { onto, commit } = merge.batch ?? merge;
  if (merge.conflicts.length > 0)
    throw new PolpoError("conflict", "A merge with conflicts cannot land. Resolve them first.");
  const tip = await target.tip();
  const hasLanded =
    commit === tip.commit || (tip.commit !== onto && (await isAncestor(target.repo, commit, tip.commit)));
  if (!hasLanded && tip.commit !== onto) return undefined;
  const landed = hasLanded ? tip : await target.advance(tip, commit);
  const own = merge.commit !== merge.onto && { commit: merge.commit };
  // If the move failed, it may be that a deposed supervisor has just landed this very commit.
  return landed ? { branch: landed.branch, ...own } : landOn(target, merge);
}

/** The commits of submodules that a landing points at, and that none of their remotes is known to have. */
export async function unpushedIn(
  repo: Repository,
  from: string,
  to: string,
): Promise<{ dir: string; commit: string }[]> {
  const unpushed: { dir: string; commit: string }[] = [];
  for (const { path, was, commit } of await changedSubmodules(repo, from, to)) {
    const clone = await cloneOf(repo, path, commit);
    if (!clone || (await clone.git(["for-each-ref", "--count=1", "--contains", commit, "refs/remotes/"]))) continue;
    const nested = was ? await unpushedIn(clone, was, commit).catch(() => []) : [];
    unpushed.push(...nested, { dir: clone.top, commit });
  }
  return unpushed;
}
