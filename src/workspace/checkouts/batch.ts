// The commits of tasks that land together.
import type { StackedWork, TargetBranch } from "../../domain/ports/checkouts.js";
import type { Merge } from "../../domain/review/work.js";
import { sinceReview } from "./checkout.js";
import { mergeOnto, type Tip } from "./landing.js";
import { readRecord } from "./record.js";
import type { Repository } from "./repository.js";
import { saveChanged } from "./untracked-files.js";

/** Merges each work onto the one before, and has `keep` hold on to the last commit for the first task. */
export async function stackOn(
  repo: Repository,
  tip: Tip,
  target: TargetBranch,
  works: StackedWork[],
  keep: (commit: string, taskId: string) => Promise<unknown>,
): Promise<Map<string, Merge>> {
  const merges = new Map<string, Merge>();
  let { commit } = tip;
  for (const work of works) {
    const merge = await mergeOnto(repo, work.taskId, { branch: tip.branch, commit }, { ...work, target });
    if (merge.conflicts.length > 0 && merges.size === 0) break;
    if (merge.conflicts.length > 0) continue;
    merges.set(work.taskId, merge);
    commit = merge.commit;
  }
  const [first] = merges.keys();
  if (first !== undefined) await keep(commit, first);
  return merges;
}

/** A batch takes a while to commit. What a person edits in a checkout meanwhile is too late to land, and is saved. */
export async function saveLateEdits(repo: Repository, taskId: string): Promise<void> {
  const record = await readRecord(repo, taskId);
  if (record?.state !== "reviewed") return;
  const { byHand } = await sinceReview(repo, taskId, record);
  await saveChanged(repo, taskId, record.attempt, byHand);
}
