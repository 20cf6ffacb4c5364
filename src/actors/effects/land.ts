// The effects with which a task lands.

import type { CheckResult } from "../../domain/review/expectation.js";
import type { Landing, Merge, MergeFailure } from "../../domain/review/work.js";
import { secretsCheck } from "../../domain/tasks/inbox-text.js";
import { landedCommits } from "../../domain/tasks/queries.js";
import type { TaskContext } from "../../domain/tasks/task.js";
import type { DepsOf } from "../../lib/deps-of.js";
import { commitMessage } from "../../llm/prompts/commit-message.js";
import type { TaskIndex } from "../parts.js";
import { checkWith } from "./check.js";
import { preparationOf } from "./preparation.js";
import { recentMessagesFor } from "./recent-messages.js";
import { filesWithSecrets } from "./secrets.js";
import { distinctChecks, landedSince, type OwnedCheck, passedAt } from "./trials.js";
import { targetBranchOf, type WorkspaceDeps } from "./workspace.js";

export type LandingDeps = WorkspaceDeps & DepsOf<typeof checkWith> & { taskIndex: TaskIndex };
type Deps = LandingDeps;

export async function merge(deps: Deps, task: TaskContext, signal: AbortSignal): Promise<Merge> {
  const { changes, sessionId: attempt = "" } = task;
  if (!changes?.commits) throw new Error(`"${task.spec.title}" has no commit to merge`);
  await deps.workspaces.reapChecks();
  const landed = await landedMerge(deps, task);
  if (landed && (await deps.checkouts.isUnedited(task.spec.id, attempt))) return landed;
  const recent = (await recentMessagesFor(deps, task)) ?? [];
  const message = deps.secrets.redactor.text(commitMessage(task, recent));
  return deps.checkouts.merge(
    { ...changes.commits, attempt, target: targetBranchOf(deps, task), message },
    preparationOf(deps, task, signal),
  );
}

/**
 * Its last merge, as a batch that has passed, if the branch has that already. A task can fail as the branch moves, or before
 * another member of its batch moves it. To merge its work again would bring back what has been changed since.
 */
export async function landedMerge(deps: Deps, task: TaskContext): Promise<Merge | undefined> {
  const { merge, changes, spec } = task;
  if (!merge || merge.commit === merge.onto || merge.conflicts.length > 0 || spec.sync) return undefined;
  const history = await deps.checkouts.history(targetBranchOf(deps, task), changes?.commits?.base);
  if (!history.some(({ commit }) => commit === merge.commit)) return undefined;
  return { ...merge, batch: merge.batch ?? { onto: merge.onto, commit: merge.commit } };
}

/** The checks that fail on the merged tree. A secret counts as one of the task's own. */
export async function checkMerge(deps: Deps, task: TaskContext, signal: AbortSignal): Promise<MergeFailure[]> {
  const { spec, changes } = task;
  // It has landed already.
  if (task.merge?.batch) return [];
  const withSecrets = changes?.commits ? await filesWithSecrets(deps, spec.id, changes.commits) : [];
  if (withSecrets.length > 0) return [{ taskId: spec.id, index: -1, result: secretsCheck(withSecrets) }];
  const { commit, onto } = task.merge as Merge;
  const failed = await failingOn(deps, task, commit, await dueChecks(deps, task), signal);
  // A check that passed on either side would blame the merge, so it is run once more.
  const hadMoved = onto !== changes?.commits?.base;
  const repeated = failed.filter(({ owner }) => hadMoved && !spec.sideEffects && !owner.spec.sideEffects);
  const failedAgain = await failingOn(deps, task, commit, repeated, signal);
  return failed.map((check) => {
    const { owner, index, result } = check;
    const isFlaky = repeated.includes(check) && !failedAgain.some((again) => again.expectation === check.expectation);
    const summary = owner === task ? result.summary : `${result.summary} (a check of "${owner.spec.title}")`;
    return { taskId: owner.spec.id, index, result: { ...result, summary }, ...(isFlaky && { isFlaky }) };
  });
}

/** The failures that are this task's doing. Another task's check that fails on the branch's tip as well is not. */
export async function checkTip(deps: Deps, task: TaskContext, signal: AbortSignal): Promise<MergeFailure[]> {
  const { spec, merge, mergeFailures = [] } = task;
  const isOf = (check: OwnedCheck, { taskId, index }: MergeFailure) =>
    taskId === check.owner.spec.id && index === check.index;
  const others = (await dueChecks(deps, task)).filter(
    (check) => check.owner !== task && mergeFailures.some((failure) => isOf(check, failure)),
  );
  const failedAlready = await failingOn(deps, task, (merge as Merge).onto, others, signal);
  for (const { owner } of failedAlready) {
    deps.log.warn(
      `A check of "${owner.spec.title}" fails on the branch already, so it does not hold this task back.`,
      spec.id,
    );
  }
  return mergeFailures.filter((failure) => !failedAlready.some((check) => isOf(check, failure)));
}

/** Returns the untracked files to the checkout, and resolves with the failures as the agent is to hear them. */
export async function putBack(deps: Deps, { spec, mergeFailures = [] }: TaskContext): Promise<CheckResult[]> {
  await deps.checkouts.putBack(spec.id);
  return mergeFailures.map(({ result }) => result);
}

export async function land(deps: Deps, task: TaskContext): Promise<Landing | undefined> {
  const { spec, merge } = task;
  const move = () => deps.checkouts.land(spec.id, targetBranchOf(deps, task), merge as Merge, task.leftWork);
  // Any member of a batch lands the work of all, so one that fails looks again after the others have had their turn.
  const landed = await (merge?.batch ? move().catch(move) : move());
  if (!landed) return undefined;
  const { saved, unpushed = [], ...landing } = landed;
  if (saved)
    deps.log.warn(
      `What "${spec.title}" stashed, or files that its checks name or that changed after its review, did not land. They are in ${saved}.`,
      spec.id,
    );
  for (const { dir, commit } of unpushed) {
    const push = `git push origin ${commit}:refs/heads/${landing.branch}`;
    const message = `"${spec.title}" changed a submodule, and only your clone has that commit. Before you push ${landing.branch}, run \`${push}\` in ${dir}.`;
    deps.log.warn(message, spec.id);
  }
  deps.missions.noteBranch(spec.missionId, landing.branch, (merge?.batch ?? (merge as Merge)).onto);
  return landing;
}

/** Runs checks on a commit's files, and leaves the checkout at the merged tree. */
async function failingOn(deps: Deps, task: TaskContext, commit: string, checks: OwnedCheck[], signal: AbortSignal) {
  const failed: (OwnedCheck & { result: CheckResult })[] = [];
  if (checks.length === 0) return failed;
  await deps.workspaces.reapChecks();
  await deps.checkouts.switchTo(commit, preparationOf(deps, task, signal));
  for (const check of checks) {
    const result = await checkWith(deps, task, check.expectation, check.owner, signal);
    if (!result.passed) failed.push({ ...check, result });
  }
  await deps.checkouts.switchTo((task.merge as Merge).commit, preparationOf(deps, task, signal));
  return failed;
}

/** Each once. Judges are not asked again, and checks are not repeated on the tree that they passed on. */
async function dueChecks(deps: Deps, task: TaskContext): Promise<OwnedCheck[]> {
  const { onto, commit, untracked, isSetUpAnew } = task.merge as Merge;
  const others = commit === onto ? [] : [...(await clashing(deps, task)), ...(await uncovered(deps, task, onto))];
  const isSameTree = onto === task.changes?.commits?.base && !untracked && !isSetUpAnew;
  const checks = distinctChecks(task, others).filter(({ owner }) => owner !== task || !isSameTree);
  const since = task.changes?.commits?.since;
  if (commit !== onto || checks.length === 0 || !since || task.spec.sideEffects) return checks;
  // It adds nothing to the tip. One command may build what the next needs, so all run unless all have passed there.
  const passed = await passedAt(deps, task, { since, base: onto });
  return checks.every(({ expectation }) => "command" in expectation && passed.includes(expectation.command))
    ? []
    : checks;
}

/** The landed tasks whose checks it broke in a batch. */
async function clashing({ tasks }: Deps, { landsAlone }: TaskContext): Promise<TaskContext[]> {
  const found = await tasks.findAll(landsAlone?.clashesWith ?? []);
  return found.map(({ snapshot }) => snapshot.context).filter((other) => landedCommits(other).length > 0);
}

/**
 * The tasks that landed since it started, and whose checks cannot be left to a final result. That has none of tasks outside
 * missions or with side effects, and comes too late for a task that has yet to act on the branch, as by deploying it.
 */
export async function uncovered(deps: Deps, task: TaskContext, onto: string): Promise<TaskContext[]> {
  const { missionId } = task.spec;
  if (missionId !== undefined && !deps.taskIndex.hasSideEffects(missionId)) return [];
  const landed = await landedSince(deps, task, task.changes?.commits?.since, onto);
  if (missionId === undefined) return landed;
  const others = [...deps.taskIndex.unfinishedOf(missionId)].filter(({ id }) => id !== task.spec.id);
  const isYetToAct = others.some(({ snapshot }) => snapshot.context.spec.sideEffects);
  return isYetToAct ? landed : landed.filter(({ spec }) => spec.sideEffects);
}
