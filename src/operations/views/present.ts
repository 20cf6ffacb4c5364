import { canMove } from "../../actors/tasks/readiness.js";
import { type WaitingDeps, waitOf } from "../../actors/tasks/waiting.js";
import { expiresAt, requestedAt, revisionRefusal } from "../../domain/approvals/gates.js";
import { APPROVAL_KINDS } from "../../domain/approvals/kinds.js";
import { childId } from "../../domain/ids.js";
import { allPassed } from "../../domain/missions/final-proof.js";
import { capOf, type MissionRecord } from "../../domain/missions/mission.js";
import { scoreOf } from "../../domain/review/assessment.js";
import { isVerified, proofOf, wholeProofOf } from "../../domain/review/outcome.js";
import { meanScore } from "../../domain/review/rubric.js";
import { addUsage, NO_USAGE, type Usage } from "../../domain/spend/usage.js";
import { type Counts, countsOf, displayStatusOf } from "../../domain/tasks/display-status.js";
import { chosenModel, isBeingFixed, movedAt } from "../../domain/tasks/queries.js";
import { explanationOf } from "../../domain/tasks/report.js";
import { dueAt, type SlaStage } from "../../domain/tasks/sla.js";
import { hasEnded, holdsSlot, type TaskRecord } from "../../domain/tasks/task.js";
import type { Approval, Mission, MissionReport, Run, Task, TaskDetail } from "../../domain/views.js";
import { iso, maybeIso } from "../../lib/time.js";
import { isHeld, statePath } from "../../machines/task/state.js";
import { createMissionTotals, displayStatusOfMission } from "./mission-totals.js";
import { presentFinalProof } from "./present-final.js";
import { type KeptWorkDeps, presentFlags, presentKept, presentPlace } from "./present-work.js";

type Deps = WaitingDeps & KeptWorkDeps;

const MAX_FILES = 10_000;
const MAX_EXPLANATION = 3000;

/** Turns records into what operations return. */
export interface Views {
  task(record: TaskRecord): Task;
  taskDetail(record: TaskRecord): Promise<TaskDetail>;
  mission(record: MissionRecord): Mission;
  missionsWithUsage(records: MissionRecord[]): Promise<(Mission & { usage: Usage })[]>;
  report(record: MissionRecord): Promise<MissionReport>;
  runs(): Promise<Run[]>;
}

export function createViews(deps: Deps): Views {
  const totalsOf = createMissionTotals(deps);
  return {
    task: (record) => presentTask(deps, record),
    taskDetail: (record) => presentTaskDetail(deps, record),
    mission: (record) => presentMission(deps, record),
    async missionsWithUsage(records) {
      const missions = [];
      for (const record of records) {
        const { counts, usage } = await totalsOf(record);
        missions.push({ ...presentMission(deps, record, counts), usage });
      }
      return missions;
    },
    report: (record) => presentReport(deps, record),
    runs: () => presentRuns(deps),
  };
}

function presentTask(deps: Deps, record: TaskRecord): Task {
  const { id, status } = record;
  const { spec, lastFailure, retries, fixAttempts, questionRounds, usage, unanswered, landing } =
    record.snapshot.context;
  return {
    id,
    title: spec.title,
    missionId: spec.missionId,
    agentName: spec.assignTo,
    status,
    displayStatus: displayStatusOf(status, record.snapshot.context),
    phase: phaseOf(record),
    verified: status === "done" && isVerified(record.snapshot.context),
    proof: wholeProofOf(record.snapshot.context),
    ...waitOf(deps, record),
    dependsOn: spec.dependsOn,
    priority: spec.priority,
    retries,
    fixAttempts,
    questionRounds,
    usage,
    score: scoreOf(record.snapshot.context),
    budget: spec.budget,
    ...deadlineOf(spec.deadline, record.createdAt, record.sla),
    failure: status === "failed" && lastFailure ? { code: lastFailure.code, message: lastFailure.message } : undefined,
    branch: landing?.branch,
    commit: landing?.commit,
    lessons: status === "done" ? record.snapshot.context.lessons : undefined,
    unanswered,
    createdAt: iso(record.createdAt),
    startedAt: maybeIso(record.startedAt),
    endedAt: hasEnded(status) ? iso(movedAt(record)) : undefined,
    durationMs:
      record.startedAt === undefined
        ? undefined
        : (hasEnded(status) ? movedAt(record) : deps.project.clock.now()) - record.startedAt,
  };
}

async function presentTaskDetail(deps: Deps, record: TaskRecord): Promise<TaskDetail> {
  const { spec, output, checks, filesCreated, filesEdited, exchanges, decisions, counters } = record.snapshot.context;
  const { corrections = [], rewrites = [], waived = [], escalation, changes, inbox, pause } = record.snapshot.context;
  const { heldBack = [] } = record.snapshot.context;
  const queued = [...heldBack, ...inbox].flatMap(({ kind, text }) => (kind === "say" ? text : []));
  return {
    ...presentTask(deps, record),
    description: spec.description,
    pausedBy: hasEnded(record.status) || pause === "lifted" ? undefined : pause,
    queued: queued.length > 0 ? queued : undefined,
    attachments: spec.attachments,
    expectations: spec.expectations,
    output,
    checks,
    filesCreated,
    filesEdited,
    filesDeleted: changes?.files.deleted ?? [],
    flags: presentFlags(record.snapshot.context),
    questions: exchanges,
    approval: presentApproval(record),
    decisions,
    corrections,
    rewrites,
    goesWithout: waived,
    model: chosenModel(record.snapshot.context),
    escalationSteps: escalation?.steps ?? 0,
    history: historyOf(record),
    substate: statePath(record.snapshot.value)[1],
    sessionIds: Array.from({ length: counters.session }, (_, index) => childId(record.id, "s", index + 1)),
    metadata: spec.metadata,
    ...(await presentPlace(deps, record)),
    missionName: spec.missionId && (await deps.missions.find(spec.missionId))?.definition.name,
  };
}

export function presentApproval(record: TaskRecord): Approval | undefined {
  const { approval, spec } = record.snapshot.context;
  if (!approval) return undefined;
  const { gate, ...about } = approval;
  return {
    ...about,
    taskId: record.id,
    title: spec.title,
    missionId: spec.missionId,
    permission: about.question === undefined ? undefined : record.snapshot.context.question?.permission,
    gate: gate?.name,
    flags: APPROVAL_KINDS[about.kind].showsFlags
      ? presentFlags(record.snapshot.context).filter(({ accepted }) => !accepted)
      : undefined,
    report: explanationOf(record.snapshot.context, MAX_EXPLANATION),
    // A final check is about the mission's result, of which the task's own proof says nothing.
    proof:
      APPROVAL_KINDS[about.kind].noWork || about.kind === "final_check" ? undefined : proofOf(record.snapshot.context),
    canRevise: revisionRefusal(record.snapshot.context) === undefined,
    requestedAt: iso(requestedAt(record)),
    expiresAt: maybeIso(expiresAt(record)),
    onTimeout: gate?.timeout === undefined ? undefined : (gate.onTimeout ?? "reject"),
  };
}

function presentMission(deps: Deps, record: MissionRecord, known?: Counts): Mission {
  const counts = known ?? deps.taskIndex.countsOf(record.id) ?? { ...countsOf(), ...record.snapshot.context.tally };
  return {
    id: record.id,
    name: record.definition.name,
    status: record.status,
    displayStatus: displayStatusOfMission(record, counts),
    counts,
    tally: record.status === "active" ? deps.taskIndex.tallyOf(record.id) : record.snapshot.context.tally,
    createdAt: iso(record.createdAt),
    startedAt: maybeIso(record.startedAt),
    endedAt: maybeIso(record.endedAt),
  };
}

async function presentReport(deps: Deps, record: MissionRecord): Promise<MissionReport> {
  const records = await deps.missions.tasksOf(record);
  // It may have ended, or been resumed, while its tasks were read.
  const current = record.status === "active" ? await deps.missions.find(record.id) : deps.missions.held(record.id);
  if (current && (current.status !== record.status || current.snapshot.context.final !== record.snapshot.context.final))
    return presentReport(deps, current);
  const tasks = records.map((task) => presentTask(deps, task));
  const { definition, startedAt, endedAt = deps.project.clock.now(), snapshot } = record;
  const { id, ...mission } = presentMission(deps, record, countsOf(tasks.map((task) => task.displayStatus)));
  const concluding = tasks.every((task) => hasEnded(task.status));
  return {
    missionId: id,
    ...mission,
    allPassed: allPassed(snapshot.context.final, record.status === "completed"),
    proof: presentFinalProof(deps, record, records),
    canMove: record.status === "active" && ((concluding && !deps.missions.lackedFor(record)) || canMove(deps, id)),
    usage: tasks.reduce((sum, task) => addUsage(sum, task.usage), record.removed?.usage ?? NO_USAGE),
    budget: capOf(record),
    score: meanScore(tasks.map(({ score }) => score)),
    qualityThreshold: definition.qualityThreshold,
    qualityGates: (definition.qualityGates ?? []).map(
      ({ name }) => snapshot.context.gates?.find((gate) => gate.name === name) ?? { name, status: "pending" },
    ),
    ...(startedAt !== undefined && {
      durationMs: endedAt - startedAt,
      ...deadlineOf(definition.deadline, startedAt, record.sla),
    }),
    ...filesOf(record.isolated ? records.filter(({ snapshot }) => snapshot.context.landing) : records),
    tasks,
    timeline: records
      .filter(({ history }) => history.length > 1)
      .map((task) => ({ taskId: task.id, history: historyOf(task).slice(1) })),
    ...(record.isolated && {
      branch: record.branch?.name,
      base: record.branch?.base,
      kept: await presentKept(deps, records),
    }),
  };
}

function historyOf({ history }: TaskRecord): TaskDetail["history"] {
  return history.map(({ status, at }) => ({ status, at: iso(at) }));
}

function filesOf(records: TaskRecord[]): Pick<MissionReport, "filesCreated" | "filesEdited"> {
  const created = new Set(records.flatMap(({ snapshot }) => snapshot.context.filesCreated));
  const edited = new Set(
    records.flatMap(({ snapshot }) => snapshot.context.filesEdited.filter((file) => !created.has(file))),
  );
  return { filesCreated: [...created].slice(0, MAX_FILES), filesEdited: [...edited].slice(0, MAX_FILES) };
}

function deadlineOf(
  deadline: number | string | undefined,
  since: number,
  sla?: SlaStage,
): Pick<Task, "deadline" | "sla"> {
  return deadline === undefined ? {} : { deadline: iso(dueAt({ deadline, since })), sla };
}

async function presentRuns(deps: Deps): Promise<Run[]> {
  const runs: Run[] = [];
  for (const record of deps.taskIndex.inProgress()) {
    const { run, spec, sessionId } = record.snapshot.context;
    const state = run && (await deps.runTracker.look(run.id));
    if (!run || !sessionId || !state?.runner || state.result || !deps.launcher.isAlive(state.runner)) continue;
    const blank = { filesCreated: [], filesEdited: [], toolCalls: 0, totalTokens: 0, lastUpdate: iso(movedAt(record)) };
    runs.push({
      runId: run.id,
      taskId: record.id,
      title: spec.title,
      agentName: spec.assignTo,
      pid: state.runner.pid,
      worker: state.runner.worker,
      sessionId,
      activity: state.status?.activity ?? blank,
    });
  }
  return runs;
}

function phaseOf(record: TaskRecord): Task["phase"] {
  const { status, snapshot } = record;
  if (!holdsSlot(status) || isHeld(record)) return null;
  return status === "execution" && isBeingFixed(snapshot.context) ? "fix" : status;
}
