// Guards on a task's checks, on what it changed, and on landing it.
import { lastChecked, nextCheck } from "../../../domain/review/assessment.js";
import { cannotStart } from "../../../domain/review/cannot-start.js";
import type { Changes, Landing, Merge, MergeFailure } from "../../../domain/review/work.js";
import { droppedUncommittedWork, openFlags } from "../../../domain/tasks/queries.js";
import type { TaskContext } from "../../../domain/tasks/task.js";
import type { CorrectionResult } from "../events.js";

export function checksRemain(context: TaskContext): boolean {
  return nextCheck(context) !== undefined;
}

export function checksPassed(context: TaskContext): boolean {
  return !checksRemain(context) && context.checks.every((check) => check.passed);
}

export function allJudgementsAreIn({ judgements = [], limits }: TaskContext): boolean {
  return judgements.length >= (limits.reviewers ?? 1);
}

/** The check that just failed may be wrong itself, and may still be corrected. */
export function checkMayBeWrong(context: TaskContext): boolean {
  const [index, result] = [lastChecked(context), context.checks.at(-1)];
  const expectation = context.spec.expectations[index];
  if (!result || result.passed || context.settledChecks?.includes(index)) return false;
  if (!expectation || !("correctable" in expectation) || !expectation.correctable) return false;
  return expectation.type === "file_exists" || cannotStart(result);
}

/** A path is corrected at once. Another command takes a person's approval. */
export function commandIsProposed(_: TaskContext, { output }: { output: CorrectionResult }): boolean {
  return output.correction !== undefined && output.correction.after.type !== "file_exists";
}

export function hasCompletionHooks({ limits }: TaskContext): boolean {
  return limits.hasCompletionHooks === true;
}

/** The change holds conflict markers or a secret, which no check or approval makes up for. */
export function cannotLand(_: TaskContext, { output }: { output: Changes }): boolean {
  return Boolean(output.unresolved?.length || output.withSecrets?.length);
}

export function isFlagged(context: TaskContext): boolean {
  return openFlags(context).length > 0;
}

/**
 * Nobody is told to revert what may be another task's change or one that nobody can name, or made to repeat side effects.
 * Nor is an agent asked for uncommitted work that it threw away, which it could only invent.
 */
export function agentMayRestore(context: TaskContext): boolean {
  const { restoreRounds, overlapped, changes, spec } = context;
  return !restoreRounds && !overlapped && !changes?.isBlind && !spec.sideEffects && !droppedUncommittedWork(context);
}

export function isIsolated({ spec }: TaskContext): boolean {
  return spec.isolated === true;
}

/** A search in a batch may repeat a check, a sync lands as a merge, and a message must be read before the work lands. */
export function mayJoinBatch({ spec, changes, inbox, landsAlone }: TaskContext): boolean {
  return changes?.commits !== undefined && !spec.sideEffects && !spec.sync && !landsAlone && inbox.length === 0;
}

export function hasConflicts(_: TaskContext, { output }: { output: Merge }): boolean {
  return output.conflicts.length > 0;
}

export function anotherTasksCheckFailed({ spec }: TaskContext, { output }: { output: MergeFailure[] }): boolean {
  return output.some(({ taskId, isFlaky }) => !isFlaky && taskId !== spec.id);
}

export function mergedTreeFails({ mergeFailures }: TaskContext): boolean {
  return mergeFailures !== undefined;
}

/** The agent has not seen this tip. Such a round uses no fix attempt: the landings of others bound their number. */
export function branchHadMoved({ merge, changes }: TaskContext): boolean {
  return merge?.onto !== changes?.commits?.base;
}

export function hasLanded(_: TaskContext, { output }: { output: Landing | undefined }): boolean {
  return output !== undefined;
}
