// Changing one's mind about a task: following it up, editing it and removing it.

import * as z from "zod";
import type { MissionPool, Writer } from "../../actors/parts.js";
import { refuseWhileLanding } from "../../actors/tasks/task-pool.js";
import { changesBetween } from "../../domain/missions/difference.js";
import { capOf, type MissionRecord } from "../../domain/missions/mission.js";
import { type TaskDefinition, type TaskInput, taskDefinitionSchema, teamOf } from "../../domain/tasks/definition.js";
import { ownSpec, type TaskChanges } from "../../domain/tasks/edit.js";
import { hasEnded, type TaskContext, type TaskRecord, type TaskSpec } from "../../domain/tasks/task.js";
import { taskDetailSchema, taskSchema } from "../../domain/views.js";
import { PolpoError } from "../../lib/errors.js";
import { parseTask } from "../../services/input/mission.js";
import { defineOperation, missionRef, noteSchema, taskRef } from "../define.js";
import type { Lookup } from "../lookup.js";
import { missionToAmend } from "../missions/amending.js";
import type { Views } from "../views/present.js";
import { dependencyId } from "./add.js";
import { storeAttachments } from "./attachments.js";
import { changeUnderReview, type DiffDeps } from "./diff.js";
import { type EditingDeps, effectOf, isPruned, prepareEdits, stopsOf } from "./editing.js";
import { keepReviewedChange } from "./reviewed-change.js";
import { type ValidationDeps, validateTasks } from "./validate.js";

type Deps = EditingDeps & ValidationDeps & { missions: MissionPool; lookup: Lookup; views: Views };

/** A field that is null goes back to its default. */
type EditInput = { id: string; mission?: string } & { [Key in keyof TaskInput]?: TaskInput[Key] | null };

export const changingOperations = {
  reopen: defineOperation({
    summary: "Ask for a follow-up on a done task. Its conversation goes on, and the new work is reviewed like any",
    effect: "write",
    creates: true,
    forPeople: true,
    input: z.strictObject({ id: taskRef, text: noteSchema.describe("What is to change") }),
    output: taskSchema,
    async handle(deps: Deps & DiffDeps & { writer: Writer }, { id, text }) {
      const record = await deps.lookup.task(id);
      if (record.status !== "done") throw notDone(record);
      const { spec } = record.snapshot.context;
      const mission = await missionOf(deps, record);
      await deps.agents.checkModels([deps.agents.named(spec.assignTo, teamOf(mission?.definition ?? {}))]);
      await deps.tasks.index(spec.dependsOn);
      const afresh = await isPruned(deps, record);
      if (!spec.isolated) keepReviewedChange(deps, record.snapshot.context, await changeUnderReview(deps, record));
      // A deadline that has passed is noted here, so that it is not enforced on what a person asked for after it.
      const reopened = deps.tasks.checkDeadline(deps.tasks.send(record, { type: "REOPEN", text, afresh }));
      if (mission) deps.missions.amended(mission);
      return deps.views.task(reopened);
    },
  }),

  edit: defineOperation({
    summary:
      "Change the given fields of a task. An agent at work is told, and a done task is redone or only checked again",
    effect: "write",
    forPeople: true,
    // The task's own fields are checked by `parseTask`, as in `add`.
    input: z.looseObject({
      id: taskRef,
      mission: missionRef.optional().describe("The mission in which to look for the title"),
    }) as unknown as z.ZodType<{ id: string; mission?: string }, EditInput>,
    output: taskSchema.extend({
      changed: z.array(z.string()).describe("The fields that have a new value"),
      effect: z
        .enum(["edited", "kept", "rechecked", "redone"])
        .describe("All but `edited` are for a task that was done"),
      warnings: z.array(z.string()),
    }),
    async handle(deps: Deps, { id, mission: scope, ...fields }) {
      if (Object.keys(fields).length === 0)
        throw new PolpoError(
          "invalid_input",
          "Say what to change, such as --description. See `polpo task edit --help`.",
        );
      const record = await deps.lookup.task(id, scope);
      const mission = await missionOf(deps, record);
      const { changes, warnings } = await changesFrom(deps, record, fields, mission);
      const [edit, changed] = [{ record, changes }, Object.keys(changes)];
      if (changed.length > 0) {
        if (changes.title) refuseIfNamed(mission, record, "renamed");
        const others = mission ? await deps.missions.tasksOf(mission) : deps.taskIndex.liveRecords();
        const specs = others.flatMap((one) => (one.id === record.id ? [] : ownSpec(one.snapshot.context)));
        specs.push({ ...ownSpec(record.snapshot.context), ...changes });
        (await prepareEdits(deps, [edit], { definition: mission?.definition, specs }))();
        // A failed task waits for its retry, and until then its mission has nothing new to do.
        if (mission && (mission.status === "active" || record.status === "done")) deps.missions.amended(mission);
      }
      return { ...deps.views.task(await deps.lookup.task(record.id)), changed, effect: effectOf(edit), warnings };
    },
  }),

  remove: defineOperation({
    summary: "Remove a task that is not done, and stop its agent",
    effect: "write",
    destroys: true,
    forPeople: true,
    input: z.strictObject({ id: taskRef }),
    output: taskDetailSchema.pick({ id: true, title: true, missionId: true, checkout: true, refs: true }).extend({
      filesLeft: z
        .array(z.string())
        .describe("Without isolation, the files whose changes stay in the project's folder"),
    }),
    async handle(deps: Deps, { id }) {
      const found = await deps.lookup.task(id);
      const mission = await missionOf(deps, found);
      const { title, missionId, checkout, refs, filesCreated, filesEdited } = await deps.views.taskDetail(found);
      const members = mission ? await deps.missions.tasksOf(mission) : [];
      const [record = found] = await deps.tasks.upToDate([found]);
      if (hasDelivered(record)) {
        const way =
          record.status === "done"
            ? `To have it undone: \`polpo task reopen ${record.id} TEXT\`.`
            : `To go on with it or stop it: \`polpo task retry\`, \`polpo task cancel\`.`;
        throw conflict(record, `has finished work in place, which removing it would not undo. ${way}`);
      }
      if (members.length === 1)
        throw conflict(
          record,
          `is its mission's only task. Use \`polpo mission abort ${missionId}\` or \`polpo mission delete\`.`,
        );
      refuseIfNamed(mission, record, "removed");
      const waiting = [...members.filter(({ status }) => status === "failed"), ...deps.taskIndex.liveRecords()];
      refuseRemoval(
        record,
        waiting.map(({ snapshot }) => snapshot.context.spec),
      );
      removeTask(deps, record, mission);
      if (mission) deps.missions.removeTask(mission, record.id);
      const filesLeft = record.snapshot.context.spec.isolated ? [] : [...filesCreated, ...filesEdited];
      return { id: record.id, title, missionId, checkout, refs, filesLeft };
    },
  }),
};

/** Whether it is done, or was and has been reopened. */
export function hasDelivered({ status, snapshot }: TaskRecord): boolean {
  return status === "done" || snapshot.context.wasDone === true;
}

/** `others` are the tasks that stay, and are not done. */
export function refuseRemoval(record: TaskRecord, others: TaskSpec[]): void {
  refuseWhileLanding(record);
  const dependant = others.find(({ dependsOn }) => dependsOn.includes(record.id));
  if (!dependant) return;
  const edit = `\`polpo task edit ${dependant.id}\``;
  throw conflict(
    record,
    `is needed by "${dependant.title}". Remove that first, or change its dependencies with ${edit}.`,
  );
}

/** Its checkout and refs stay until `state.clean` finds them old. */
export function removeTask(
  { tasks, missions }: EditingDeps & { missions: MissionPool },
  record: TaskRecord,
  mission?: MissionRecord,
): void {
  if (mission) missions.bookRemoved(mission, record.snapshot.context);
  const failure = { code: "cancelled", message: "Removed by a person." } as const;
  if (!hasEnded(record.status)) tasks.send(record, { type: "FAIL", failure });
  tasks.remove(record.id);
}

/** The task's definition with the given fields in place of its own. */
export function editedDefinition(task: TaskContext, fields: object): ReturnType<typeof parseTask> {
  const spec = ownSpec(task);
  const own = Object.fromEntries(taskDefinitionSchema.keyof().options.map((key) => [key, spec[key]]));
  return parseTask({ ...JSON.parse(JSON.stringify(own)), ...fields });
}

async function changesFrom(
  deps: Deps,
  record: TaskRecord,
  fields: object,
  mission: MissionRecord | undefined,
): Promise<{ changes: TaskChanges; warnings: string[] }> {
  const { context } = record.snapshot;
  const { definition, warnings } = editedDefinition(context, fields);
  const team = teamOf(mission?.definition ?? {});
  warnings.push(...(await validateTasks(deps, [definition], team, capOf(mission))));
  const edited: TaskDefinition = (await storeAttachments(deps, [definition], team))[0] ?? definition;
  edited.assignTo = deps.agents.named(edited.assignTo, team).name;
  if ("dependsOn" in fields) {
    const ids = new Set<string>();
    for (const ref of edited.dependsOn) ids.add(await dependencyId(deps, ref, mission));
    edited.dependsOn = [...ids];
  }
  // A duration is meant from now, and is stored as one from the task's creation.
  if ("deadline" in fields && typeof edited.deadline === "number")
    edited.deadline += deps.project.clock.now() - record.createdAt;
  return { changes: changesBetween(ownSpec(context), edited), warnings };
}

async function missionOf(deps: Deps, { snapshot }: TaskRecord): Promise<MissionRecord | undefined> {
  const { missionId } = snapshot.context.spec;
  return missionId === undefined ? undefined : missionToAmend(deps, missionId);
}

function refuseIfNamed(mission: MissionRecord | undefined, record: TaskRecord, what: string): void {
  const { title } = record.snapshot.context.spec;
  const stop = stopsOf(mission?.definition).find((one) => [...one.afterTasks, ...one.blocksTasks].includes(title));
  if (!stop) return;
  const way = "Change both in the mission's file, then: `polpo mission update FILE`.";
  throw conflict(record, `cannot be ${what} alone, since its mission's "${stop.name}" names it. ${way}`);
}

function notDone(record: TaskRecord): PolpoError {
  const { id, status } = record;
  const tell = status === "awaiting_approval" ? "polpo approval revise" : "polpo task say";
  const way =
    status === "failed" ? `\`polpo task edit ${id}\`, then \`polpo task retry ${id}\`` : `\`${tell} ${id} TEXT\``;
  return conflict(record, `is not done, so there is nothing to reopen. To ask for a change: ${way}.`);
}

function conflict({ snapshot }: TaskRecord, why: string): PolpoError {
  return new PolpoError("conflict", `"${snapshot.context.spec.title}" ${why}`);
}
