// Applies a mission's changed definition to the mission, and keeps the work that it does not change.

import * as z from "zod";
import { definedIdsOf, specsOf } from "../../actors/missions/mission-tasks.js";
import { newId } from "../../domain/ids.js";
import { changesBetween, matchTasks, ranksInOrder } from "../../domain/missions/difference.js";
import { capOf, type MissionRecord } from "../../domain/missions/mission.js";
import type { MissionDefinition } from "../../domain/tasks/definition.js";
import { isSame, ownSpec, type TaskChanges } from "../../domain/tasks/edit.js";
import { titleOf } from "../../domain/tasks/queries.js";
import { keepingFollowUps } from "../../domain/tasks/reopening-text.js";
import type { TaskRecord, TaskSpec } from "../../domain/tasks/task.js";
import { PolpoError } from "../../lib/errors.js";
import { hasDelivered, refuseRemoval, removeTask } from "../tasks/changing.js";
import { type Edit, type EditingDeps, effectOf, prepareEdits } from "../tasks/editing.js";
import { type RetryDeps, retryTasks } from "../tasks/retry.js";
import { refuseRival } from "./amending.js";
import { toResume } from "./pause.js";

export type UpdateDeps = EditingDeps & RetryDeps;

const titles = (what: string) => z.array(z.string()).describe(what);

export const updateSchema = z
  .object({
    kept: titles("Done, and left as they are"),
    rechecked: titles("Done, and only checked again, since only their checks changed"),
    redone: titles("Done, and reopened, since their text changed"),
    edited: titles("Not done, and changed"),
    added: titles("New"),
    removed: titles("Not done, and no longer in the definition"),
    dropped: titles("No longer in the definition. Their finished work stays, and their checks need no longer hold"),
    retried: titles("Failed, and tried again"),
  })
  .describe("What became of its tasks, by their titles");
export type Update = z.infer<typeof updateSchema>;

interface Plan {
  definedIds: string[];
  edits: Edit[];
  added: TaskSpec[];
  removed: TaskRecord[];
  dropped: TaskRecord[];
}

/** For a mission that has started. One that has ended is active again, unless nothing has changed. */
export async function updateMission(
  deps: UpdateDeps,
  given: MissionRecord,
  definition: MissionDefinition,
): Promise<Update> {
  if (definition.schedule !== undefined) {
    const way =
      "To change a schedule's later runs: `polpo schedule create FILE --replace`. To change this run, leave the schedule out.";
    throw new PolpoError(
      "invalid_input",
      `"${given.definition.name}" (${given.id}) has started, so it takes no schedule. ${way}`,
    );
  }
  if (definition.name !== given.definition.name)
    throw new PolpoError(
      "invalid_input",
      `A mission that has started keeps its name. Name this one "${given.definition.name}".`,
    );
  refuseRival(deps, given);
  const members = await deps.missions.indexMembers(given);
  const plan = planOf(deps, given, members, definition);
  const { edits, added, removed, definedIds } = plan;
  const changed = new Map(edits.map(({ record, changes }) => [record.id, changes]));
  const staying = members.filter((record) => !removed.includes(record));
  const specOf = ({ id, snapshot }: TaskRecord) => ({ ...ownSpec(snapshot.context), ...changed.get(id) });
  const applyEdits = await prepareEdits(deps, edits, { definition, specs: [...staying.map(specOf), ...added] });
  const stayingIds = new Set(staying.map(({ id }) => id));
  const waiting = [
    ...staying.filter(({ status }) => status !== "done"),
    ...deps.taskIndex.liveRecords().filter(({ snapshot }) => snapshot.context.spec.missionId !== given.id),
  ].map(specOf);
  for (const record of removed) refuseRemoval(deps.taskIndex.record(record.id) ?? record, waiting);
  const update = reportOf(plan, staying);
  if (isSame(given.definition, definition)) return update;

  for (const spec of added) deps.tasks.create(spec);
  applyEdits();
  for (const record of removed) removeTask(deps, record, given);
  const taskIds = [...given.taskIds.filter((id) => stayingIds.has(id)), ...added.map(({ id }) => id)];
  const mission = deps.missions.redefine(given, { definition, definedIds, taskIds });
  if (mission.status === "active" && !isSame(given.definition.budget, definition.budget)) {
    const cap = capOf(given) ?? {};
    deps.budgets.changeCap({ scope: "mission", id: given.id, cap }, definition.budget ?? {});
  }

  const isEdited = (id: string) => Object.keys(changed.get(id) ?? {}).some((key) => key !== "rank");
  const failed = toResume(await deps.missions.tasksOf(mission), ({ id }) => given.status !== "active" || isEdited(id));
  if (failed.length > 0) await retryTasks(deps, failed);
  return { ...update, retried: failed.map(titleOf) };
}

function planOf(deps: UpdateDeps, mission: MissionRecord, records: TaskRecord[], definition: MissionDefinition): Plan {
  const members = new Map(records.map((record) => [record.id, record]));
  const defined = specsOf(deps.project, mission);
  const before = new Map(
    [...records.map(({ snapshot }) => ownSpec(snapshot.context)), ...defined].map((spec) => [spec.id, spec]),
  );
  const matched = matchTasks(definition, { defined, members: records.map(({ snapshot }) => snapshot.context.spec) });
  const earlier = new Map(definedIdsOf(mission).map((id, index) => [id, mission.definition.tasks[index]]));
  // A task that a person has removed comes back only if its entry has changed since.
  const definedIds = matched.map((id, index) =>
    id && (members.has(id) || isSame(earlier.get(id), definition.tasks[index])) ? id : newId("t"),
  );
  const wanted = specsOf(deps.project, { ...mission, definition, definedIds }).filter(
    ({ id }) => members.has(id) || !before.has(id),
  );
  const wantedIds = new Set(wanted.map(({ id }) => id));
  const present = (ids: string[]) => ids.filter((id) => wantedIds.has(id));
  const ranks = ranksInOrder(wanted.map(({ id }) => ({ id, rank: members.get(id)?.snapshot.context.spec.rank })));

  const plan: Plan = { definedIds, edits: [], added: [], removed: [], dropped: [] };
  const edit = (record: TaskRecord, changes: TaskChanges) =>
    Object.keys(changes).length > 0 && plan.edits.push({ record, changes });
  for (const spec of wanted) {
    const [record, rank] = [members.get(spec.id), ranks.get(spec.id)];
    if (!record) {
      plan.added.push({ ...spec, dependsOn: present(spec.dependsOn), ...(rank !== spec.id && { rank }) });
      continue;
    }
    const own = ownSpec(record.snapshot.context);
    const inFile = changesBetween(before.get(spec.id) as TaskSpec, spec);
    if (inFile.description !== undefined) inFile.description = keepingFollowUps(own, inFile.description);
    if (inFile.dependsOn) inFile.dependsOn = present(inFile.dependsOn);
    edit(record, { ...changesBetween(own, { ...own, ...inFile }), ...(rank !== (own.rank ?? own.id) && { rank }) });
  }
  for (const record of records.filter(({ id }) => earlier.has(id) && !wantedIds.has(id))) {
    if (!hasDelivered(record)) plan.removed.push(record);
    else {
      plan.dropped.push(record);
      const own = ownSpec(record.snapshot.context);
      const expectations = own.expectations.map((check) =>
        check.type === "llm_review" ? check : { ...check, final: false },
      );
      edit(record, changesBetween(own, { ...own, expectations }));
    }
  }
  return plan;
}

function reportOf({ edits, added, removed, dropped }: Plan, staying: TaskRecord[]): Update {
  const update: Update = {
    kept: [],
    rechecked: [],
    redone: [],
    edited: [],
    added: added.map(({ title }) => title),
    removed: removed.map(titleOf),
    dropped: dropped.map(titleOf),
    retried: [],
  };
  const changed = new Map(edits.map(({ record, changes: { rank: _, ...changes } }) => [record.id, changes]));
  for (const record of staying.filter((one) => !dropped.includes(one))) {
    const changes: TaskChanges = changed.get(record.id) ?? {};
    const effect = effectOf({ record, changes });
    if (effect !== "edited" || Object.keys(changes).length > 0) update[effect].push(changes.title ?? titleOf(record));
  }
  return update;
}
