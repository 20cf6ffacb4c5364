// What the checks of a mission's final result need: the commits of its branch, and a checkout that holds nobody's work.
import type { BranchCommit, Preparation } from "../../domain/ports/checkouts.js";
import type { CheckResult } from "../../domain/review/expectation.js";
import { taskOfCommit, treeOf } from "./commits.js";
import { writeRecord } from "./record.js";
import type { Repository } from "./repository.js";
import { openCheckout, releaseCheckout } from "./spares.js";

export async function historyOf(repo: Repository, since: string, tip: string): Promise<BranchCommit[]> {
  const flags = ["--no-show-signature", "--no-notes", "--first-parent", "--reverse", "-z", "--format=%H %T %P%n%B"];
  const entries = (await repo.git(["log", ...flags, `${since}..${tip}`, "--"])).split("\0").filter(Boolean);
  const commits = entries.map((entry) => {
    const [commit = "", tree = "", parent] = entry.slice(0, entry.indexOf("\n")).split(" ");
    return { commit, tree, parent, taskId: taskOfCommit(entry) };
  });
  // A branch that was rebased no longer starts at `since`.
  const start = commits.length === 0 ? tip : commits[0]?.parent;
  const first = start ? [{ commit: start, tree: await treeOf(repo, start) }] : [];
  return [...first, ...commits.map(({ parent: _, ...commit }) => commit)];
}

export async function openAt(repo: Repository, commit: string, how: Preparation): Promise<CheckResult | undefined> {
  await releaseCheckout(repo, how.taskId);
  const { record, failedSetup } = await openCheckout(repo, { attempt: commit, since: commit, base: commit }, how);
  // `away` says that its files are no work to keep.
  writeRecord(repo, how.taskId, { ...record, state: "away" });
  return failedSetup;
}
