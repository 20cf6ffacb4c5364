import * as z from "zod";
import type { Ledger, MissionPool, Project, TaskPool } from "../../actors/parts.js";
import type { MissionRecord } from "../../domain/missions/mission.js";
import { MAX_REPORTED, parseSince, type Report, reportSchema, sumSpend } from "../../domain/report.js";
import { displayStatusOf } from "../../domain/tasks/display-status.js";
import { decisionsOnBehalf } from "../../domain/tasks/on-behalf.js";
import { movedAt } from "../../domain/tasks/queries.js";
import { hasEnded, type TaskRecord } from "../../domain/tasks/task.js";
import { PolpoError } from "../../lib/errors.js";
import { maybeIso } from "../../lib/time.js";
import { defineOperation, missionRef } from "../define.js";
import type { Lookup } from "../lookup.js";
import { presentApproval, type Views } from "../views/present.js";

type Deps = { project: Project; tasks: TaskPool; missions: MissionPool; ledger: Ledger; lookup: Lookup; views: Views };

const DEFAULT_PERIOD = "24h";

export const reportOperations = {
  show: defineOperation({
    summary: "Report what finished, what waits for a person, what failed, what was decided for them, and the cost",
    effect: "read",
    input: z.strictObject({
      since: z
        .string()
        .max(100)
        .optional()
        .describe('A duration such as "12h", a day, or a time with its zone. By default 24h, or all of a mission'),
      mission: missionRef.optional(),
    }),
    output: reportSchema,
    async handle(deps: Deps, input) {
      const mission = input.mission === undefined ? undefined : await deps.lookup.mission(input.mission);
      const since = startOfPeriod(deps, input.since ?? (mission ? undefined : DEFAULT_PERIOD));
      const missions = mission ? [mission] : await missionsSince(deps, since ?? 0);
      return {
        since: maybeIso(since),
        missionId: mission?.id,
        missions: {
          count: missions.length,
          items: await deps.views.missionsWithUsage(missions.slice(0, MAX_REPORTED)),
        },
        ...sections(deps, await tasksSince(deps, since ?? 0, mission)),
        spend: await spendSince(deps, since ?? 0, mission),
      };
    },
  }),
};

function startOfPeriod({ project }: Deps, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const now = project.clock.now();
  const since = parseSince(text, now);
  if (since !== undefined && since <= now) return since;
  throw new PolpoError(
    "invalid_input",
    `since: "${text}" is not a time in the past. Write a duration such as "12h" or "7d", a day such as "2026-01-31", or a time with its zone.`,
  );
}

async function missionsSince(deps: Deps, since: number): Promise<MissionRecord[]> {
  const found: MissionRecord[] = [];
  for await (const record of deps.lookup.each("missions", { order: "newest" })) {
    if (record.startedAt !== undefined && (record.endedAt ?? since) >= since) found.push(record);
  }
  return found;
}

/** The tasks that are unfinished or ended since then, those that moved last first. */
async function tasksSince(deps: Deps, since: number, mission: MissionRecord | undefined): Promise<TaskRecord[]> {
  const all = mission ? await deps.missions.tasksOf(mission) : deps.lookup.each("tasks", { order: "oldest" });
  const found: TaskRecord[] = [];
  for await (const record of all) if (!hasEnded(record.status) || movedAt(record) >= since) found.push(record);
  return (await deps.tasks.upToDate(found)).sort((a, b) => movedAt(b) - movedAt(a));
}

function sections(deps: Deps, records: TaskRecord[]): Omit<Report, "missions" | "spend"> {
  const shownAs = (...statuses: string[]) =>
    records.filter(({ status, snapshot }) => statuses.includes(displayStatusOf(status, snapshot.context)));
  const followed = ({ snapshot }: TaskRecord) => Number(snapshot.context.lastFailure?.code === "dependency_failed");
  const waiting = records.filter(waitsForPerson);
  const decisions = records.flatMap(({ id: taskId, snapshot: { context } }) =>
    decisionsOnBehalf(context).map((made) => ({
      taskId,
      title: context.spec.title,
      missionId: context.spec.missionId,
      ...made,
    })),
  );
  return {
    finished: firstOf(shownAs("done"), deps.views.task),
    waiting: firstOf(waiting, (record) => ({ ...deps.views.task(record), approval: presentApproval(record) })),
    failed: firstOf(
      shownAs("failed").sort((a, b) => followed(a) - followed(b)),
      deps.views.task,
    ),
    stopped: firstOf(shownAs("cancelled", "rejected"), deps.views.task),
    unfinished: records.filter(({ status }) => !hasEnded(status)).length - waiting.length,
    decisions: firstOf(decisions, (made) => made),
  };
}

/** A paused mission's tasks do not count: the mission says so once. */
function waitsForPerson({ snapshot }: TaskRecord): boolean {
  const { approval, pause, takeover } = snapshot.context;
  return (approval !== undefined && !approval.gate?.require) || pause === "task" || takeover === "held";
}

async function spendSince(deps: Deps, since: number, mission: MissionRecord | undefined): Promise<Report["spend"]> {
  const { entries } = await deps.ledger.read();
  const spend = sumSpend(entries.filter(({ at, missionId }) => at >= since && (!mission || missionId === mission.id)));
  for (const row of spend.byMission) {
    if (row.missionId) row.name = (await deps.missions.find(row.missionId))?.definition.name;
  }
  return spend;
}

function firstOf<T, Item>(all: T[], present: (one: T) => Item): { count: number; items: Item[] } {
  return { count: all.length, items: all.slice(0, MAX_REPORTED).map((one) => present(one)) };
}
