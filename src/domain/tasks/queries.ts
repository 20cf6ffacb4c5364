// What is read off a task's record or context.

import type { Flag } from "../review/work.js";
import type { Failure, TaskContext, TaskRecord } from "./task.js";

export function titleOf({ snapshot }: TaskRecord): string {
  return snapshot.context.spec.title;
}

/** When it entered its current status. */
export function movedAt({ history, createdAt }: TaskRecord): number {
  return history.at(-1)?.at ?? createdAt;
}

/** Also those from before it was reopened. */
export function landedCommits({ landed, landing }: TaskContext): string[] {
  return [...new Set([...(landed?.commits ?? []), ...(landing?.commit ? [landing.commit] : [])])];
}

/** Whether all that its agent made is on its branch. */
export function hasLandedAll({ landing, leftWork }: TaskContext): boolean {
  return landing !== undefined && !leftWork;
}

export function isPaused({ pause }: TaskContext): boolean {
  return pause === "task" || pause === "mission";
}

/** The model that it runs on, where that is not its agent's own. */
export function chosenModel({ escalation, model }: TaskContext): string | undefined {
  return escalation?.model ?? model;
}

/** The ids of the tasks that must be done first. */
export function needsOf({ spec, waived }: TaskContext): string[] {
  return waived ? spec.dependsOn.filter((id) => !waived.includes(id)) : spec.dependsOn;
}

/** The flags on its work that no person has approved. */
export function openFlags({ changes, acceptedFlags }: TaskContext): Flag[] {
  return changes?.flags.filter(({ fingerprint }) => !acceptedFlags?.includes(fingerprint)) ?? [];
}

/** Whether it is flagged for throwing away work in the project's own folder. */
export function droppedUncommittedWork(context: TaskContext): boolean {
  return !context.spec.isolated && openFlags(context).some(({ kind }) => kind === "work_dropped");
}

/** Whether its work has gone back to its agent: for failed checks, for a flagged change or for a merge. */
export function isBeingFixed({ fixAttempts, restoreRounds = 0, mergeRounds = 0 }: TaskContext): boolean {
  return fixAttempts + restoreRounds + mergeRounds > 0;
}

const INFRASTRUCTURE_FAILURES: Failure["code"][] = [
  "provider_error",
  "runner_error",
  "internal_error",
  "workspace_error",
];

/** Whether it last failed through no fault of its conversation, which can therefore go on. */
export function failedOnInfrastructure({ lastFailure }: TaskContext): boolean {
  return lastFailure !== undefined && INFRASTRUCTURE_FAILURES.includes(lastFailure.code);
}
