// Where a task's change is, and what casts doubt on it.

import type { Checkouts, Logger, MissionPool } from "../../actors/parts.js";
import { hasLandedAll, openFlags } from "../../domain/tasks/queries.js";
import type { TaskContext, TaskRecord } from "../../domain/tasks/task.js";
import type { Flag, KeptWork, TaskDetail } from "../../domain/views.js";
import { isInProgress } from "../../machines/task/state.js";

export type KeptWorkDeps = { log: Logger; missions: MissionPool; checkouts: Checkouts };

export function presentFlags(task: TaskContext): Flag[] {
  const open = new Set(openFlags(task));
  return (task.changes?.flags ?? []).map((flag) => {
    const { kind, path, message, diff } = flag;
    return { kind, path, message, diff, accepted: !open.has(flag) };
  });
}

/** The unlanded work of those tasks that no agent is at. */
export async function presentKept(deps: KeptWorkDeps, records: TaskRecord[]): Promise<KeptWork[]> {
  const resting = records.filter((record) => !isInProgress(record));
  return keptOf(deps, resting);
}

export async function presentPlace(
  deps: KeptWorkDeps,
  record: TaskRecord,
): Promise<Pick<TaskDetail, "branch" | "checkout" | "refs">> {
  const { spec, landing, merge } = record.snapshot.context;
  if (!spec.isolated) return {};
  const [kept] = await keptOf(deps, [record]);
  const mission = spec.missionId === undefined ? undefined : await deps.missions.find(spec.missionId);
  return { branch: landing?.branch ?? merge?.branch ?? mission?.branch?.name, checkout: kept?.dir, refs: kept?.refs };
}

async function keptOf(deps: KeptWorkDeps, records: TaskRecord[]): Promise<KeptWork[]> {
  const unlanded = records.filter(
    ({ startedAt, snapshot: { context } }) =>
      context.spec.isolated && !hasLandedAll(context) && startedAt !== undefined,
  );
  if (unlanded.length === 0) return [];
  // A task stays readable when its repository is not.
  const all = await deps.checkouts.kept().catch((error) => void deps.log.once("Listing kept work", error));
  const byTask = new Map(all?.map((kept) => [kept.taskId, kept]));
  return unlanded.flatMap(({ id, snapshot }) => {
    const kept = byTask.get(id);
    return kept ? { ...kept, title: snapshot.context.spec.title } : [];
  });
}
