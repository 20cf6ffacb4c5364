// The merge queue of each branch. One task has the turn, with a slot, and may take those that wait along in a batch.
import { childId } from "../../domain/ids.js";
import type { TaskRecord } from "../../domain/tasks/task.js";
import { groupBy } from "../../lib/lists.js";
import { mayJoinBatch } from "../../machines/task/guards/review.js";
import { isIn, waitsToLand } from "../../machines/task/state.js";
import type { Project, TaskIndex, TaskPool } from "../parts.js";
import { missingExtension } from "./readiness.js";

type Deps = { project: Project; taskIndex: TaskIndex; tasks: TaskPool };

/** After this many rounds a task keeps its turn while its agent works, so that the branch cannot run away from it. */
const ROUNDS_BEFORE_RESERVING = 2;

/** No more tasks than this wait without a slot either, since each keeps a checkout, and its work grows stale. */
export const MAX_BATCH = 32;

/** Gives the turn to the oldest task of each branch where nobody has it, while slots are `free`. Returns how many it took. */
export function advanceQueues(deps: Deps, free: number): number {
  let taken = 0;
  if (free <= 0 || !deps.taskIndex.inProgress().some(waitsToLand)) return taken;
  for (const rivals of byBranch(deps).values()) {
    const next = holderAmong(rivals) ?? rivals.find(waitsToLand);
    if (!next || !waitsToLand(next)) continue;
    deps.tasks.send(next, { type: batchAmong(rivals, next).length > 1 ? "LEAD" : "LAND" });
    if (++taken === free) break;
  }
  return taken;
}

/** The task that has the turn that this one waits for. */
export function aheadOf(deps: Deps, waiting: TaskRecord): TaskRecord | undefined {
  const rivals = rivalsOf(deps, waiting).filter(({ id }) => id !== waiting.id);
  const holder = holderAmong(rivals);
  return holder && (isLanding(holder) || !reserves(waiting) || holder.id < waiting.id) ? holder : undefined;
}

/** The task that has the turn, and those that may land with it. Empty if it must land alone. */
export function batchOf(deps: Deps, leaderId: string): TaskRecord[] {
  const leader = deps.taskIndex.record(leaderId);
  return leader ? batchAmong(rivalsOf(deps, leader), leader) : [];
}

/** Stands for a task's id in naming the checkout of the batch that it leads, and the checks that run there. */
export function batchCheckoutOf(leaderId: string): string {
  return childId(leaderId, "b", 1);
}

function batchAmong(rivals: TaskRecord[], leader: TaskRecord): TaskRecord[] {
  if (!mayJoinBatch(leader.snapshot.context)) return [];
  const waiting = rivals.filter(
    (one) => one.id !== leader.id && waitsToLand(one) && mayJoinBatch(one.snapshot.context),
  );
  return [leader, ...waiting].slice(0, MAX_BATCH);
}

function holderAmong(rivals: TaskRecord[]): TaskRecord | undefined {
  return rivals.find(isLanding) ?? rivals.find(reserves);
}

function rivalsOf(deps: Deps, { snapshot }: TaskRecord): TaskRecord[] {
  return byBranch(deps).get(snapshot.context.spec.missionId) ?? [];
}

/** The tasks in progress that this supervisor can move, by their mission, oldest first. */
function byBranch({ project, taskIndex }: Deps): Map<string | undefined, TaskRecord[]> {
  const records = taskIndex.inProgress().filter((record) => !missingExtension(project, record));
  return groupBy(
    records.sort((a, b) => (a.id < b.id ? -1 : 1)),
    ({ snapshot }) => [snapshot.context.spec.missionId],
  );
}

function isLanding(record: TaskRecord): boolean {
  return isIn(record, "review.landing") && !waitsToLand(record);
}

function reserves({ snapshot }: TaskRecord): boolean {
  return (snapshot.context.mergeRounds ?? 0) >= ROUNDS_BEFORE_RESERVING;
}
