// Which state a stored task is in.

import { isPaused } from "../../domain/tasks/queries.js";
import { holdsSlot, type TaskRecord } from "../../domain/tasks/task.js";
import type { TaskState } from "./machine.js";

/** Whether the task is in one of these states, or inside one. */
export function isIn({ snapshot }: TaskRecord, ...states: TaskState[]): boolean {
  const path = `${statePath(snapshot.value).join(".")}.`;
  return states.some((state) => path.startsWith(`${state}.`));
}

/** The names of the nested states in a snapshot's `value`, outermost first. */
export function statePath(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return Object.entries(value ?? {}).flatMap(([name, inner]) => [name, ...statePath(inner)]);
}

/** A pending task about which the orchestrator's model is being asked, or has just answered. It holds no slot. */
export function isRecovering(record: TaskRecord): boolean {
  return record.status === "pending" && !isIn(record, "pending.waiting", "pending.resuming", "pending.takenOver");
}

/** Whether a person keeps the task from moving, or did until now and it has no slot yet. Its effect does not run meanwhile. */
export function isHeld(record: TaskRecord): boolean {
  const { context } = record.snapshot;
  if (context.takeover === "held") return true;
  if (!context.pause || isIn(record, ...UNINTERRUPTIBLE)) return false;
  return isPaused(context) || holdsSlot(record.status);
}

/** A pause takes hold after these. The branch may have moved already, or the task's run is being ended. */
const UNINTERRUPTIBLE: TaskState[] = [
  "review.landing.committing",
  "execution.crashed",
  "execution.stopping",
  "clarification.pausing",
];

/** It is in progress, but has given up its slot. */
export function waitsToLand(record: TaskRecord): boolean {
  return isIn(record, "review.landing.queued");
}

/** Whether the task holds a slot, or waits to land. */
export function isInProgress(record: TaskRecord): boolean {
  return holdsSlot(record.status) && !isHeld(record);
}
