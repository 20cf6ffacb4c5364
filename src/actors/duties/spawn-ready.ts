import { holdsSlot, type TaskLimits, type TaskRecord, type TaskSpec } from "../../domain/tasks/task.js";
import { isIn, waitsToLand } from "../../machines/task/state.js";
import { checkpointStops } from "../missions/checkpoints.js";
import type {
  Agents,
  Budgets,
  MissionPool,
  Project,
  RunControl,
  RunStore,
  Schedules,
  TaskIndex,
  TaskPool,
} from "../parts.js";
import { advanceQueues, aheadOf, MAX_BATCH } from "../tasks/merge-queue.js";
import { missingExtension, startObstacles } from "../tasks/readiness.js";
import { checkDeadlines } from "./check-deadlines.js";
import { reopenCulprits, startFinalChecks } from "./final-checks.js";

type Deps = {
  project: Project;
  agents: Agents;
  taskIndex: TaskIndex;
  tasks: TaskPool;
  missions: MissionPool;
  schedules: Schedules;
  budgets: Budgets;
  launcher: RunControl;
  runs: RunStore;
};

export async function spawnReady(deps: Deps): Promise<void> {
  const { taskIndex } = deps;
  // Otherwise a deadline that passed while nobody looked would fail work only after it had started.
  if (taskIndex.liveTally.pending > 0) checkDeadlines(deps);
  await deps.schedules.fire();
  await reopenCulprits(deps);
  startWhatCan(deps);
  // With nothing in progress, what is pending waits for a person or a date, and a runner kept ready would only idle.
  deps.launcher.expect?.(taskIndex.inProgress().length > 0 ? taskIndex.liveCounts.pending : 0);
}

function startWhatCan(deps: Deps): void {
  const { taskIndex, tasks, project } = deps;
  for (const record of tasks.in("execution.resuming")) tasks.send(record, { type: "RESUME" });
  for (const record of tasks.in("execution.paused")) {
    if (!missingExtension(deps.project, record) && !askForBudget(deps, record)) tasks.send(record, { type: "RESUME" });
  }

  // A task that waits for another supervisor must not keep this one's own tasks from running.
  const holders = taskIndex
    .inProgress()
    .filter((record) => !missingExtension(deps.project, record) || record.snapshot.context.run?.pid);
  const waiting = holders.filter(waitsToLand).length;
  let free = project.config.settings.maxConcurrency - holders.length + waiting;
  const turns = advanceQueues(deps, free);
  free -= turns + Math.max(0, waiting - turns - MAX_BATCH);
  free -= startFinalChecks(deps, free);
  if (free <= 0) return;
  // A task that waits to land keeps its place with its agent, who may yet have to resolve its conflicts.
  const heldBy = new Map<unknown, number>();
  const hold = (agent: unknown) => heldBy.set(agent, (heldBy.get(agent) ?? 0) + 1);
  for (const record of holders) hold(deps.agents.of(specOf(record)));

  let [obstacleOf, stopOf] = [startObstacles(deps), checkpointStops(deps)];
  for (const record of taskIndex.ready().sort(byPriority)) {
    const agent = deps.agents.of(specOf(record));
    if ((heldBy.get(agent) ?? 0) >= (agent?.maxConcurrency ?? Number.POSITIVE_INFINITY) || obstacleOf(record)) continue;
    // Another task may have got the turn in the merge queue while this one was paused.
    if (isIn(record, "review.landing") && !waitsToLand(record) && aheadOf(deps, record)) continue;
    const { name, reason } = stopOf(record) ?? {};
    if (name && reason) tasks.send(record, { type: "CHECKPOINT", name, reason });
    if (reason || askForBudget(deps, record)) [obstacleOf, stopOf] = [startObstacles(deps), checkpointStops(deps)];
    else if (holdsSlot(tasks.send(record, { type: "START", limits: limitsFor(deps, specOf(record)) }).status)) {
      noteOverlaps(deps, record);
      hold(agent);
      if (--free === 0) return;
    }
  }
}

export function limitsFor(deps: { project: Project; missions: MissionPool }, spec: TaskSpec): TaskLimits {
  const { settings } = deps.project.config;
  const { hooks } = deps.project.extensions;
  return {
    maxRetries: spec.maxRetries ?? settings.maxRetries,
    maxFixAttempts: settings.maxFixAttempts,
    maxQuestionRounds: settings.maxQuestionRounds,
    timeoutMs: spec.maxDuration ?? settings.taskTimeout,
    reviewers: settings.reviewers,
    audit: settings.audit,
    gates: settings.approvalGates,
    escalation: (spec.retryPolicy ?? settings.escalationPolicy)?.steps,
    hasCompletionHooks:
      [...hooks.values()].some(({ beforeComplete }) => beforeComplete) || Boolean(spec.hooks?.length) || undefined,
    missionName: deps.missions.nameOf(spec.missionId),
  };
}

/** Hands the task to a person if a cap would admit none of its calls. */
function askForBudget({ budgets, tasks }: Deps, record: TaskRecord): boolean {
  // What is left of a review may need no model, and if it does, that call meets the cap.
  if (isIn(record, "pending.resuming.atChecks", "pending.resuming.atApproval", "pending.resuming.atLanding"))
    return false;
  const { takeover, pause } = record.snapshot.context;
  if (takeover === "handed_back" || pause === "lifted") return false;
  const account = budgets.exhausted(record.snapshot.context.spec);
  if (!account) return false;
  budgets.announceExceeded(account);
  tasks.send(record, { type: "OVER_BUDGET", account });
  return true;
}

/** A task that returns to the project's own folder has shared it too, unless it was the last one there. */
function noteOverlaps(deps: Deps, started: TaskRecord): void {
  const { spec, counters } = started.snapshot.context;
  if (spec.isolated) return;
  const sharers = deps.taskIndex.inProgress().filter((record) => !specOf(record).isolated);
  const hasShared = sharers.length > 1 || (counters.run > 0 && deps.taskIndex.lastInFolder !== spec.id);
  deps.taskIndex.lastInFolder = sharers.length > 1 ? undefined : spec.id;
  for (const record of hasShared ? sharers : []) {
    if (!record.snapshot.context.overlapped) deps.tasks.send(record, { type: "OVERLAP" });
  }
}

function byPriority(a: TaskRecord, b: TaskRecord): number {
  return specOf(b).priority - specOf(a).priority || ((specOf(a).rank ?? a.id) < (specOf(b).rank ?? b.id) ? -1 : 1);
}

function specOf(record: TaskRecord): TaskSpec {
  return record.snapshot.context.spec;
}
