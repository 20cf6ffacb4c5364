// What the operations on missions and those on schedules share.

import type { LiveSchedule } from "../../actors/missions/schedules.js";
import type { MissionPool, Project, Schedules } from "../../actors/parts.js";
import type { MissionRecord } from "../../domain/missions/mission.js";
import type { Schedule, ScheduleRecord } from "../../domain/missions/schedule.js";
import { namesakeText } from "../../domain/refusals.js";
import type { MissionDefinition } from "../../domain/tasks/definition.js";
import { isSame } from "../../domain/tasks/edit.js";
import { PolpoError } from "../../lib/errors.js";
import { iso, maybeIso } from "../../lib/time.js";
import { nextTime } from "../../services/schedules/times.js";
import { firstTime, ruleOf } from "../../services/schedules/timing.js";

type Deps = { project: Project; missions: MissionPool; schedules: Schedules };

/** The schedule with this very definition, or else a new one. A run under way is left to finish. With `own`, no other draft is touched. */
export function sameOrNewSchedule(
  deps: Deps,
  definition: MissionDefinition,
  replace: boolean,
  own?: MissionRecord,
): LiveSchedule {
  const { schedules, missions } = deps;
  const { name } = definition;
  const existing = schedules.named(name);
  const draft = own ?? missions.draftNamed(name);
  const ownDraft = draft && (own || isSame(draft.definition, definition)) ? draft : undefined;
  if (existing && isSame(existing.definition, definition)) {
    if (ownDraft) missions.remove(ownDraft);
    return existing;
  }
  const rule = ruleOf(definition);
  const dueAt = firstTime(rule, deps.project.clock.now());
  const obstacle = existing ?? (ownDraft ? undefined : draft);
  if (obstacle && !replace) {
    throw new PolpoError("conflict", namesakeText(existing ? "A schedule" : "A draft", { name, id: obstacle.id }));
  }
  if (existing) dropSchedule(deps, existing, "It was replaced.");
  if (draft && !ownDraft) missions.remove(draft);
  return schedules.create(definition, rule, dueAt, ownDraft);
}

/** Ends a schedule, and removes its next run, which has no tasks and would stay as an empty mission. */
export function dropSchedule({ schedules, missions }: Deps, record: LiveSchedule, reason: string): void {
  const waiting = missions.scheduled(record.next.missionId);
  schedules.end(record, reason);
  if (waiting) missions.remove(waiting);
}

/** The unfinished last run of a definition that has no time left. Executing the definition again resumes that run. */
export function lastRunOf(deps: Deps, definition: MissionDefinition): MissionRecord | undefined {
  const { schedule: _, ...run } = definition;
  const mission = deps.missions.unfinishedNamed(definition.name);
  if (mission?.status !== "active" || !isSame(mission.definition, run)) return undefined;
  return nextTime(ruleOf(definition), deps.project.clock.now()) === undefined ? mission : undefined;
}

/** Ends the schedule that waits to start `mission`, if one does. Returns the mission's schedule, as it is now. */
export function endScheduleOf(deps: Deps, mission: MissionRecord, reason: string): ScheduleRecord | undefined {
  const record = deps.schedules.named(mission.definition.name);
  return record?.next.missionId === mission.id ? deps.schedules.end(record, reason) : record;
}

export async function presentSchedule(deps: Deps, record: ScheduleRecord): Promise<Schedule> {
  return (await schedulePresenter(deps, record))(record);
}

/**
 * For a write, which must not wait for the store between its change and its reply: reads beforehand what is needed to
 * show `before`, or a new schedule, after the change.
 */
export async function schedulePresenter(
  deps: Deps,
  before: ScheduleRecord | undefined,
): Promise<(record: ScheduleRecord) => Schedule> {
  const read = before?.last && (await deps.missions.find(before.last.missionId));
  return (record) => {
    const id = record.last?.missionId ?? "";
    return viewOf(record, deps.missions.held(id) ?? (read?.id === id ? read : undefined));
  };
}

function viewOf(record: ScheduleRecord, lastMission: MissionRecord | undefined): Schedule {
  const { id, status, rule, next, last, runs, skips, lastSkip, problem, endReason } = record;
  return {
    id,
    name: record.definition.name,
    status,
    cron: rule.cron,
    at: maybeIso(rule.at),
    timezone: rule.timezone,
    endDate: maybeIso(rule.endsAt),
    missed: rule.missed,
    nextRunAt: next && status === "active" ? iso(next.dueAt) : undefined,
    nextMissionId: next?.missionId,
    lastRun: last && { missionId: last.missionId, startedAt: iso(last.startedAt), status: lastMission?.status },
    runs,
    skips,
    lastSkip: lastSkip && { ...lastSkip, dueAt: iso(lastSkip.dueAt) },
    problem,
    endReason,
    createdAt: iso(record.createdAt),
  };
}
