// Guards on a task that a person has paused or taken over.

import { isPaused } from "../../../domain/tasks/queries.js";
import type { TaskContext } from "../../../domain/tasks/task.js";

export function mayBeUnpaused(context: TaskContext): boolean {
  return isPaused(context);
}

export function pauseWasLifted({ pause }: TaskContext): boolean {
  return pause === "lifted";
}

export function wasHandedBackForReview({ takeover }: TaskContext): boolean {
  return takeover === "handed_back";
}
