// Guards on fixes, retries, escalation and deadlocks.
import { isFinal } from "../../../domain/tasks/deadlock.js";
import { currentEscalation, nextEscalation } from "../../../domain/tasks/escalation.js";
import { failedOnInfrastructure } from "../../../domain/tasks/queries.js";
import type { TaskContext } from "../../../domain/tasks/task.js";
import type { RewriteResult, TaskEventOf } from "../events.js";

type Retry = TaskEventOf<"RETRY">;

export function fixAttemptsRemain(context: TaskContext): boolean {
  return context.fixAttempts < context.limits.maxFixAttempts;
}

/** A final check gets one fix round, and then goes to a person. */
export function retriesRemain(context: TaskContext): boolean {
  return !context.mending && context.lastFailure?.retryable === true && context.retries < context.limits.maxRetries;
}

export function hasSideEffects(context: TaskContext): boolean {
  return context.spec.sideEffects === true;
}

/** A person may retry any failure. A dependant's resolution may not undo a decision, or repeat side effects. */
export function mayBeRetried({ spec, lastFailure }: TaskContext, { forDependant }: Retry): boolean {
  return forDependant === undefined || !isFinal({ ...spec, failure: lastFailure });
}

/** Another agent or model starts a conversation of its own. So does a message, which a resumed review would pass by. */
export function workIsKept(context: TaskContext, retry: Retry): boolean {
  return mayBeRetried(context, retry) && !retry.afresh && !retry.agent && !retry.model && !retry.text;
}

/** A person's retry hands the task back to its first agent, who cannot go on with a fallback's conversation. */
export function staysWithItsAgent(context: TaskContext, retry: Retry): boolean {
  const { spec, escalation } = context;
  const changesHands = !retry.forDependant && escalation !== undefined && escalation.firstAgent !== spec.assignTo;
  return workIsKept(context, retry) && !changesHands;
}

export function conversationMayGoOn(context: TaskContext, retry: Retry): boolean {
  return failedOnInfrastructure(context) && staysWithItsAgent(context, retry);
}

export function escalationRemains(context: TaskContext): boolean {
  return !context.mending && nextEscalation(context) >= 0;
}

export function stepIsFallback(context: TaskContext): boolean {
  return currentEscalation(context)?.action === "fallback";
}

export function stepIsRewrite(context: TaskContext): boolean {
  return currentEscalation(context)?.action === "rewrite";
}

export function wasRewritten(_: TaskContext, { output }: { output: RewriteResult }): boolean {
  return "description" in output;
}

export function mayBeResolved(
  { resolutions = 0 }: TaskContext,
  { blockers, maxAttempts }: TaskEventOf<"BLOCKED">,
): boolean {
  return resolutions < maxAttempts && !blockers.some(isFinal);
}

/** A person retried the dependencies while the model was being asked. */
export function resolutionIsStale({ resolution }: TaskContext, { blockers }: TaskEventOf<"UNBLOCK">): boolean {
  return !blockers.some(({ id }) => resolution?.failedIds.includes(id));
}

export function resolutionStands({ resolution }: TaskContext, { blockers, refusal }: TaskEventOf<"UNBLOCK">): boolean {
  return resolution?.action !== "fail" && refusal === undefined && !blockers.some(isFinal);
}
