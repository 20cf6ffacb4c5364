// A task's status as people are shown it. It tells what a person stopped from what failed, or is at work.
import * as z from "zod";
import { isPaused } from "./queries.js";
import { type Failure, hasEnded, TASK_STATUSES, type TaskContext, type TaskStatus } from "./task.js";

const DISPLAY_STATUSES = [...TASK_STATUSES, "cancelled", "rejected", "paused", "taken_over"] as const;
export const displayStatusSchema = z.enum(DISPLAY_STATUSES);
export type DisplayStatus = z.infer<typeof displayStatusSchema>;

export const countsSchema = z.record(displayStatusSchema, z.number());
/** How many tasks have each display status. */
export type Counts = z.infer<typeof countsSchema>;

export const MISSION_ABORTED: Failure = { code: "cancelled", message: "Its mission was aborted." };

export function displayStatusOf(status: TaskStatus, task: TaskContext): DisplayStatus {
  if (status === "failed") return stoppedAs(task.lastFailure) ?? status;
  if (hasEnded(status)) return status;
  if (task.takeover === "held") return "taken_over";
  return isPaused(task) ? "paused" : status;
}

/** Tells a decision to stop a task from a failure of its work. */
export function stoppedAs(
  failure: (Failure & { followsStop?: true }) | undefined,
): "cancelled" | "rejected" | undefined {
  if (failure?.followsStop) return "cancelled";
  return failure?.code === "cancelled" || failure?.code === "rejected" ? failure.code : undefined;
}

/** Whether a person cancelled this very task, and not its whole mission. */
export function wasCancelledAlone(failure: Failure | undefined): boolean {
  return failure?.code === "cancelled" && failure.message !== MISSION_ABORTED.message;
}

/** Whether a mission with this status lacks only tasks that were cancelled or rejected, so that nothing in it failed. */
export function isIncomplete(missionStatus: string, { failed, cancelled, rejected }: Counts): boolean {
  return missionStatus === "failed" && failed === 0 && cancelled + rejected > 0;
}

export function countsOf(statuses: Iterable<DisplayStatus> = []): Counts {
  const counts = Object.fromEntries(DISPLAY_STATUSES.map((status) => [status, 0])) as Counts;
  for (const status of statuses) counts[status]++;
  return counts;
}
