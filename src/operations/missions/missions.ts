import * as z from "zod";
import type { Logger, Schedules, Writer } from "../../actors/parts.js";
import type { PausingDeps } from "../../actors/tasks/pausing.js";
import { settledProof } from "../../domain/missions/final-proof.js";
import { type MissionRecord, missionStatusSchema } from "../../domain/missions/mission.js";
import { scheduleSchema } from "../../domain/missions/schedule.js";
import { NO_LONGER_A_DRAFT } from "../../domain/refusals.js";
import { usageSchema } from "../../domain/spend/usage.js";
import { type MissionInput, missionDefinitionSchema } from "../../domain/tasks/definition.js";
import { wasCancelledAlone } from "../../domain/tasks/display-status.js";
import { isSame } from "../../domain/tasks/edit.js";
import { missionReportSchema, missionSchema } from "../../domain/views.js";
import { PolpoError } from "../../lib/errors.js";
import { defineOperation, missionRef, pageFields } from "../define.js";
import { take } from "../lookup.js";
import { refuseAgents } from "../refuse-agents.js";
import { type RetryDeps, retryTasks } from "../tasks/retry.js";
import { missionWarnings, type WarningDeps } from "../tasks/start-warnings.js";
import { type ValidationDeps, validateMission } from "../tasks/validate.js";
import type { Views } from "../views/present.js";
import { namesakeOf, sameOrNew, takesUpdate } from "./namesakes.js";
import { toResume, unpauseMission } from "./pause.js";
import { endScheduleOf, lastRunOf, presentSchedule, sameOrNewSchedule, schedulePresenter } from "./scheduling.js";
import { type UpdateDeps, updateMission, updateSchema } from "./update.js";

type Deps = ValidationDeps &
  UpdateDeps &
  RetryDeps &
  PausingDeps &
  WarningDeps & { log: Logger; writer: Writer; schedules: Schedules; views: Views };

const FOLLOW_UP =
  "To change its result: `polpo task reopen TASK TEXT`, `polpo task add TITLE --mission ID` or `polpo mission update FILE`.";

const byRef = z.strictObject({ id: missionRef });
// Checked by `parseMission`, which explains mistakes as it does for a mission file.
export const definition = z.unknown().describe("A mission definition") as z.ZodType<unknown, MissionInput>;
const replace = z
  .boolean()
  .default(false)
  .describe("Give up an unfinished mission of this name whose definition differs, instead of refusing");
const update = z
  .boolean()
  .optional()
  .describe(
    "Apply a definition that differs to the active or failed mission of its name, as missions.update does. If this is false, not even new budgets are applied",
  );
const source = z
  .string()
  .max(2_000_000)
  .optional()
  .describe("Only for a draft: the text that the definition was read from, kept for whoever edits it next");
const warnings = z.array(z.string());
const schedule = scheduleSchema.optional().describe("The schedule of missions with this name, if there is one");

export const missionOperations = {
  list: defineOperation({
    summary: "List missions, oldest first",
    effect: "read",
    input: z.strictObject({ status: missionStatusSchema.optional(), ...pageFields }),
    output: z.array(missionSchema.extend({ usage: usageSchema })),
    async handle(deps: Deps, { limit, ...query }) {
      const records = await take(deps.lookup.each("missions", { ...query, order: "oldest" }), limit);
      return deps.views.missionsWithUsage(records);
    },
  }),

  show: defineOperation({
    summary: "Show a mission's report. A draft comes with its definition",
    effect: "read",
    input: byRef,
    output: missionReportSchema.extend({ definition: missionDefinitionSchema.optional(), source, schedule }),
    async handle(deps: Deps, { id }) {
      const record = await deps.lookup.mission(id);
      const report = await deps.views.report(record);
      if (record.status === "scheduled") {
        const own = deps.schedules.named(report.name);
        return { ...report, definition: record.definition, schedule: own && (await presentSchedule(deps, own)) };
      }
      return record.status === "draft" ? { ...report, definition: record.definition, source: record.source } : report;
    },
  }),

  create: defineOperation({
    summary: "Store a mission as a draft",
    effect: "write",
    creates: true,
    input: z.strictObject({ definition, source, replace }),
    output: missionSchema.extend({ warnings }),
    async handle(deps: Deps, input) {
      const { definition, warnings } = await validateMission(deps, input.definition);
      const record = sameOrNew(deps, definition, { replace: input.replace, source: input.source });
      return { ...deps.views.mission(record), warnings };
    },
  }),

  execute: defineOperation({
    summary: "Start a stored mission or a definition, or resume its unfinished namesake. It does not wait for the end",
    effect: "write",
    creates: true,
    input: z.strictObject({ id: missionRef.optional(), definition: definition.optional(), replace, update }),
    output: missionSchema.extend({
      warnings,
      resumed: z.boolean(),
      schedule,
      update: updateSchema.optional(),
      startsOver: missionSchema
        .optional()
        .describe("With `update`, the ended namesake whose finished work is done again"),
    }),
    async handle(deps: Deps, input, call) {
      if ((input.id === undefined) === (input.definition === undefined)) {
        throw new PolpoError("invalid_input", "missions.execute takes either the id of a mission or a definition.");
      }
      if (input.update && (input.replace || input.id !== undefined))
        throw new PolpoError(
          "invalid_input",
          "missions.execute takes `update` with a definition, and without `replace`.",
        );
      const stored = input.id === undefined ? undefined : await deps.lookup.mission(input.id);
      if (stored?.status === "scheduled") throw refusal(stored, "To start it now: `polpo schedule trigger`.");
      const given = stored ? stored.definition : input.definition;
      const { definition, warnings } = await validateMission(deps, given);
      const draft = stored?.status === "draft" ? stored : undefined;
      const namesake = stored ? undefined : await namesakeOf(deps, definition, input.update);
      if (namesake && takesUpdate(namesake, definition, input.update)) {
        await refuseAgents(deps.tasks, call, input.update ? "a change to a mission" : "a new cap");
        const update = await updateMission(deps, namesake, definition);
        return { ...deps.views.mission(await deps.lookup.mission(namesake.id)), warnings, resumed: true, update };
      }
      const lastRun = definition.schedule === undefined ? undefined : lastRunOf(deps, definition);
      const existing = lastRun ?? deps.missions.unfinishedNamed(definition.name);
      const goesOn = existing?.status === "active" && isSame(existing.definition, definition);
      const startWarnings = goesOn ? [] : await missionWarnings(deps, definition);
      warnings.push(...startWarnings);
      if (definition.schedule !== undefined && !lastRun) {
        const present = await schedulePresenter(deps, deps.schedules.named(definition.name));
        const own = sameOrNewSchedule(deps, definition, input.replace, draft);
        const mission = deps.views.mission(deps.schedules.missionOf(own));
        return { ...mission, warnings, resumed: false, schedule: present(own) };
      }
      const record = lastRun ?? sameOrNew(deps, definition, { replace: input.replace, own: draft });
      const resumed = record.status === "active";
      if (resumed) deps.writer.emit({ type: "mission:resumed", data: { missionId: record.id, name: definition.name } });
      for (const warning of startWarnings) deps.log.warn(warning);
      const ended = namesake?.endedAt === undefined ? undefined : deps.views.mission(namesake);
      const startsOver = ended?.tally.done ? ended : undefined;
      return { ...deps.views.mission(resumed ? record : deps.missions.execute(record)), warnings, resumed, startsOver };
    },
  }),

  update: defineOperation({
    summary: "Give a mission or a draft a new definition. Work that this does not change is kept",
    effect: "write",
    creates: true,
    forPeople: true,
    input: z.strictObject({
      id: missionRef.optional().describe("By default, the newest with the definition's name"),
      definition,
      source,
    }),
    output: missionSchema.extend({ warnings, isChanged: z.boolean(), update: updateSchema.optional() }),
    async handle(deps: Deps, input) {
      const { definition, warnings } = await validateMission(deps, input.definition);
      const record = await deps.lookup.mission(input.id ?? definition.name);
      const isChanged = !isSame(record.definition, definition);
      if (record.status === "draft")
        return { ...deps.views.mission(deps.missions.create(definition, record, input.source)), warnings, isChanged };
      if (input.source !== undefined) throw refusal(record, NO_LONGER_A_DRAFT);
      if (record.startedAt === undefined)
        throw refusal(record, "It is a schedule's run. To change that: `polpo schedule create FILE --replace`.");
      const update = await updateMission(deps, record, definition);
      return { ...deps.views.mission(await deps.lookup.mission(record.id)), warnings, isChanged, update };
    },
  }),

  resume: defineOperation({
    summary: "Let a paused mission go on. Otherwise retry what failed in it, but for what a person cancelled",
    effect: "write",
    forPeople: true,
    input: byRef.extend({
      waiveGates: z
        .boolean()
        .default(false)
        .describe(
          "Open the quality gates that failed, and accept a score below the threshold or final checks that fail",
        ),
    }),
    output: missionSchema,
    async handle(deps: Deps, { id, waiveGates }) {
      const record = await deps.lookup.mission(id);
      if (record.status === "draft") throw refusal(record, "Start it with `polpo mission execute`.");
      if (record.status === "scheduled") throw refusal(record, "Name an earlier run by its id: `polpo mission list`.");
      if (unpauseMission(deps, record) && !waiveGates) return deps.views.mission(await deps.lookup.mission(record.id));
      const members = await deps.missions.tasksOf(record);
      const failed = toResume(members);
      const left = members.find(
        ({ status, snapshot }) => status === "failed" && wasCancelledAlone(snapshot.context.lastFailure),
      );
      if (failed.length > 0) await retryTasks(deps, failed, { waiveGates });
      else if (left && record.status !== "active") {
        const { title } = left.snapshot.context.spec;
        throw new PolpoError(
          "conflict",
          `"${record.definition.name}" has nothing to retry but what a person cancelled. To run "${title}" after all: \`polpo task retry ${left.id}\`.`,
        );
      } else if (record.status === "failed" ? waiveGates || failedAtFinalChecks(record) : wasAbortedAtItsEnd(record)) {
        await deps.missions.indexMembers(record);
        deps.missions.reopen(record, waiveGates);
      } else if (record.status !== "active") {
        const way = record.status === "failed" ? " To accept its score, add --waive-gates." : ` ${FOLLOW_UP}`;
        throw refusal(record, `It has no failed task to retry.${way}`);
      }
      return deps.views.mission(await deps.lookup.mission(record.id));
    },
  }),

  abort: defineOperation({
    summary: "Cancel a mission and its unfinished tasks",
    effect: "write",
    destroys: true,
    input: byRef,
    output: missionSchema.extend({ schedule }),
    async handle(deps: Deps, { id }) {
      const record = await deps.lookup.mission(id);
      if (record.status !== "active" && record.status !== "scheduled") {
        throw refusal(
          record,
          "Only an active or a scheduled mission can be aborted. To remove it: `polpo mission delete`.",
        );
      }
      const present = await schedulePresenter(deps, deps.schedules.named(record.definition.name));
      const mission = deps.views.mission(deps.missions.abort(record));
      const own = endScheduleOf(deps, record, "Its next run was aborted.");
      return { ...mission, schedule: own && present(own) };
    },
  }),

  delete: defineOperation({
    summary: "Delete a mission that is not active, with its tasks",
    effect: "write",
    destroys: true,
    input: byRef,
    output: z.object({ id: z.string(), name: z.string(), schedule }),
    async handle(deps: Deps, { id }) {
      const record = await deps.lookup.mission(id);
      if (record.status === "active") throw refusal(record, "Abort it first: `polpo mission abort`.");
      const needed = record.taskIds.find((taskId) => deps.taskIndex.hasDependants(taskId));
      if (needed)
        throw refusal(record, `An unfinished task depends on its task ${needed}. Let that end, or cancel it.`);
      if (record.isolated) await removeCheckouts(deps, record);
      const present = await schedulePresenter(deps, deps.schedules.named(record.definition.name));
      const own = endScheduleOf(deps, record, "Its next run was deleted.");
      deps.missions.remove(record);
      return { id: record.id, name: record.definition.name, schedule: own && present(own) };
    },
  }),
};

/** Its branch stays, and so do the refs to unlanded work. What cannot be removed now is left to `state.clean`. */
async function removeCheckouts(deps: Deps, { id, taskIds }: MissionRecord): Promise<void> {
  await deps.checkouts
    .remove([...taskIds, id], { dryRun: false })
    .catch((error) => deps.log.once("Removing a deleted mission's checkouts", error));
}

function wasAbortedAtItsEnd({ status, startedAt }: MissionRecord): boolean {
  return status === "cancelled" && startedAt !== undefined;
}

function failedAtFinalChecks({ snapshot }: MissionRecord): boolean {
  return settledProof(snapshot.context.final, false).status === "failed";
}

function refusal(record: MissionRecord, why: string): PolpoError {
  const status = record.status === "draft" ? "a draft" : record.status;
  return new PolpoError("conflict", `"${record.definition.name}" is ${status}. ${why}`);
}
