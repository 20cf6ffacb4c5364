// How a mission's new definition differs from the one that it started with.

import { type MissionDefinition, type TaskDefinition, taskDefinitionSchema } from "../tasks/definition.js";
import { isSame, type TaskChanges } from "../tasks/edit.js";
import type { TaskSpec } from "../tasks/task.js";
import type { MissionContext, MissionRecord } from "./mission.js";

export interface Standing {
  /** The tasks of the earlier definition, as it made them. A person may have edited or removed them since. */
  defined: TaskSpec[];
  /** The tasks that the mission has now. */
  members: TaskSpec[];
}

/**
 * For each task of the new definition, the id of the one that it stands for: that with its title or, if it was only renamed,
 * that with its description.
 */
export function matchTasks({ tasks }: MissionDefinition, { defined, members }: Standing): (string | undefined)[] {
  const ids: (string | undefined)[] = tasks.map(() => undefined);
  const taken = new Set<string>();
  function matchBy(key: "title" | "description", candidates: TaskSpec[]): void {
    const free = new Map(candidates.flatMap((spec) => (taken.has(spec.id) ? [] : [[spec[key], spec.id] as const])));
    for (const [index, task] of tasks.entries()) {
      const id = ids[index] === undefined && task[key].trim() ? free.get(task[key]) : undefined;
      if (id === undefined || taken.has(id)) continue;
      ids[index] = id;
      taken.add(id);
    }
  }
  matchBy("title", defined);
  matchBy("title", members);
  matchBy("description", defined);
  return ids;
}

const FIELDS = taskDefinitionSchema.keyof().options;

/**
 * The fields that differ from one definition of a task to the next. Only those are applied, so that what a person or the
 * orchestrator has changed in the task itself stays. A process without an embedder's hooks does not take them off.
 */
export function changesBetween(before: TaskDefinition, after: TaskDefinition): TaskChanges {
  const changed = FIELDS.filter((key) => !isSame(before[key], after[key]) && (key !== "hooks" || after.hooks));
  return Object.fromEntries(changed.map((key) => [key, after[key]]));
}

/** Tasks of one priority start in the order of their ranks. This deals the same ranks out again, in the order given. */
export function ranksInOrder(tasks: Pick<TaskSpec, "id" | "rank">[]): Map<string, string> {
  const ranks = tasks.map(({ id, rank }) => rank ?? id).sort();
  return new Map(tasks.map(({ id }, index) => [id, ranks[index] as string]));
}

/** What a mission's machine holds of its definition. */
export type Terms = Pick<MissionContext, "threshold" | "gates">;

/** What was decided about a mission, without what concerns terms that `after` changes. */
export function stillDecided(
  mission: MissionRecord,
  after: MissionDefinition,
): Pick<MissionRecord, "sla" | "budget" | "passedCheckpoints"> & { terms: Terms } {
  const [before, { threshold, gates }] = [mission.definition, mission.snapshot.context];
  const isUnchanged = (key: "qualityGates" | "checkpoints", name: string) => {
    const [was, is] = [before, after].map((definition) => definition[key]?.find((one) => one.name === name));
    return isSame(was, is);
  };
  return {
    terms: {
      threshold: before.qualityThreshold === after.qualityThreshold ? threshold : after.qualityThreshold,
      gates: gates?.filter(({ name }) => isUnchanged("qualityGates", name)),
    },
    passedCheckpoints: mission.passedCheckpoints?.filter(({ name }) => isUnchanged("checkpoints", name)),
    sla: before.deadline === after.deadline ? mission.sla : undefined,
    budget: isSame(before.budget, after.budget) ? mission.budget : undefined,
  };
}
