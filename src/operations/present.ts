import type { Core } from "../actors/core.js";
import { waitingOn } from "../actors/waiting.js";
import { childId } from "../domain/ids.js";
import type { MissionRecord } from "../domain/mission.js";
import { hasEnded, holdsSlot, type TaskRecord } from "../domain/task.js";
import { addUsage, NO_USAGE } from "../domain/usage.js";
import type { Approval, Mission, MissionReport, Run, Task, TaskDetail } from "../domain/views.js";

export function presentTask(core: Core, record: TaskRecord): Task {
  const { id, status } = record;
  const { spec, setback, retries, fixAttempts, questionRounds, usage, unanswered } = record.snapshot.context;
  return {
    id,
    title: spec.title,
    missionId: spec.missionId,
    agentName: spec.assignTo,
    status,
    phase: phaseOf(record),
    verified: status === "done" && spec.expectations.length > 0,
    waitingOn: waitingOn(core, record),
    dependsOn: spec.dependsOn,
    priority: spec.priority,
    retries,
    fixAttempts,
    questionRounds,
    usage,
    failure: status === "failed" && setback ? { code: setback.code, message: setback.message } : undefined,
    unanswered,
    createdAt: iso(record.createdAt),
    startedAt: maybeIso(record.startedAt),
    endedAt: hasEnded(status) ? iso(since(record)) : undefined,
  };
}

export function presentTaskDetail(core: Core, record: TaskRecord): TaskDetail {
  const { spec, output, checks, filesCreated, filesEdited, exchanges, decisions, serials } = record.snapshot.context;
  return {
    ...presentTask(core, record),
    description: spec.description,
    expectations: spec.expectations,
    output,
    checks,
    filesCreated,
    filesEdited,
    questions: exchanges,
    approval: presentApproval(record),
    decisions,
    history: record.history.map(({ status, at }) => ({ status, at: iso(at) })),
    sessionIds: Array.from({ length: serials.session }, (_, index) => childId(record.id, "s", index + 1)),
    metadata: spec.metadata,
  };
}

export function presentApproval(record: TaskRecord): Approval | undefined {
  const { approval, spec } = record.snapshot.context;
  if (!approval) return undefined;
  const { title, missionId } = spec;
  return { ...approval, taskId: record.id, title, missionId, requestedAt: iso(since(record)) };
}

export function presentMission(core: Core, record: MissionRecord): Mission {
  return {
    id: record.id,
    name: record.definition.name,
    status: record.status,
    tally: record.status === "active" ? core.board.tallyOf(record.id) : record.snapshot.context.tally,
    createdAt: iso(record.createdAt),
    startedAt: maybeIso(record.startedAt),
    endedAt: maybeIso(record.endedAt),
  };
}

export async function presentReport(core: Core, record: MissionRecord): Promise<MissionReport> {
  const tasks = (await core.missions.tasksOf(record)).map((task) => presentTask(core, task));
  const { id, ...mission } = presentMission(core, record);
  const concluding = tasks.every((task) => hasEnded(task.status));
  return {
    missionId: id,
    ...mission,
    allPassed: record.status === "completed",
    canMove: record.status === "active" && (concluding || core.board.canMove(id)),
    usage: tasks.reduce((sum, task) => addUsage(sum, task.usage), NO_USAGE),
    tasks,
  };
}

export async function presentRuns(core: Core): Promise<Run[]> {
  const runs: Run[] = [];
  for (const record of core.board.inPlay()) {
    const { run, spec, sessionId } = record.snapshot.context;
    const state = run && (await core.runs.look(run.id));
    if (!run || !sessionId || !state?.runner || state.result || !core.ports.launcher.isAlive(state.runner)) continue;
    const blank = { filesCreated: [], filesEdited: [], toolCalls: 0, totalTokens: 0, lastUpdate: iso(since(record)) };
    runs.push({
      runId: run.id,
      taskId: record.id,
      title: spec.title,
      agentName: spec.assignTo,
      pid: state.runner.pid,
      sessionId,
      activity: state.status?.activity ?? blank,
    });
  }
  return runs;
}

function phaseOf({ status, snapshot }: TaskRecord): Task["phase"] {
  if (!holdsSlot(status)) return null;
  return status === "execution" && snapshot.context.fixAttempts > 0 ? "fix" : status;
}

function since(record: TaskRecord): number {
  return record.history.at(-1)?.at ?? record.createdAt;
}

function iso(time: number): string {
  return new Date(time).toISOString();
}

function maybeIso(time: number | undefined): string | undefined {
  return time === undefined ? undefined : iso(time);
}
