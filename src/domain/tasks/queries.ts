// What is read off a task's record or context.
import type { TaskRecord } from "./task.js";

export function titleOf({ snapshot }: TaskRecord): string {
  return snapshot.context.spec.title;
}

/** When it entered its current status. */
export function movedAt({ history, createdAt }: TaskRecord): number {
  return history.at(-1)?.at ?? createdAt;
}
