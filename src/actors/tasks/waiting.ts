import type { Wait } from "../../domain/ports/runs.js";
import { nextCheck } from "../../domain/review/assessment.js";
import { DISK, type ProviderWait } from "../../domain/spend/ledger-entry.js";
import { hasEnded, type TaskRecord } from "../../domain/tasks/task.js";
import { oneLine, shortList } from "../../lib/text.js";
import { iso } from "../../lib/time.js";
import { mayJoinBatch } from "../../machines/task/guards/review.js";
import { isHeld, isIn, isRecovering, waitsToLand } from "../../machines/task/state.js";
import type { Agents, ProviderWaits, RunControl, RunTracker, Supervisor, TaskPool, Writer } from "../parts.js";
import { aheadOf, batchCheckoutOf } from "./merge-queue.js";
import { missingExtension, pausedMission, type ReadinessDeps, startObstacles } from "./readiness.js";

export type WaitingDeps = ReadinessDeps & {
  writer: Writer;
  supervisor: Supervisor;
  agents: Agents;
  tasks: TaskPool;
  runTracker: RunTracker;
  waits: ProviderWaits;
  launcher: RunControl;
};

const NO_SUPERVISOR = "a supervisor: none is running. Start one with `polpo run`";

/** Why an unfinished task is not moving. Empty while it is. */
export function waitOf(deps: WaitingDeps, record: TaskRecord): Partial<Wait> {
  const wait = reasonOf(deps, record);
  return typeof wait === "object" ? wait : { waitingOn: wait };
}

function reasonOf(deps: WaitingDeps, record: TaskRecord): Wait | string | undefined {
  if (hasEnded(record.status)) return undefined;
  const { approval, run } = record.snapshot.context;
  if (isHeld(record)) return person(record) ?? startObstacles(deps)(record) ?? slot(deps, record);
  if (approval?.gate?.require) return deps.supervisor.since ? `the gate "${approval.gate.name}"` : NO_SUPERVISOR;
  if (approval) return `a person (approval ${approval.id}): ${approval.reason}`;
  if (deps.writer.error && deps.supervisor.since) return `storage: ${deps.writer.error}`;
  const lack = missingExtension(deps.project, record);
  if (lack) return { waitingOn: lack, missing: "extension" };
  if (record.status === "pending" && !isRecovering(record))
    return (
      missingAgent(deps, record) ?? dependencies(deps, record) ?? startObstacles(deps)(record) ?? slot(deps, record)
    );

  const { launcher } = deps;
  const jobOwner = isIn(record, "review.landing.checkingBatch") ? batchCheckoutOf(record.id) : record.id;
  const worker = deps.supervisor.since && "dispatch" in launcher ? launcher.waitingFor(jobOwner) : undefined;
  if (worker) return worker;
  const state = run && deps.runTracker.observation(run.id).state;
  const isWorking = state?.runner && !state.result && deps.launcher.isAlive(state.runner);
  const wait = deps.waits.of(record.id) ?? (isWorking ? state.status?.waiting : undefined);
  if (wait) return describeWait(wait);
  if (isWorking && record.status === "execution") return silentAgent(deps, record);
  if (deps.supervisor.since) return workOnFiles(deps, record) ?? ownWork(record);
  if (isIn(record, "execution.paused")) return `${NO_SUPERVISOR} (its agent is paused)`;
  if (state?.result) return `${NO_SUPERVISOR} (its agent's run has ended)`;
  return state?.runner && !isWorking ? `${NO_SUPERVISOR} (its runner died, and will be resumed)` : NO_SUPERVISOR;
}

function person({ id, snapshot }: TaskRecord): string | undefined {
  const { takeover, pause, spec } = snapshot.context;
  if (takeover === "held") return `a person, who has taken it over. To give it back: \`polpo task handback ${id}\``;
  if (pause === "task") return `a person: it is paused. To go on: \`polpo task resume ${id}\``;
  return pause === "mission" ? pausedMission(spec.missionId) : undefined;
}

function missingAgent(deps: WaitingDeps, record: TaskRecord): string | undefined {
  const { spec } = record.snapshot.context;
  if (deps.agents.of(spec)) return undefined;
  return `agent "${spec.assignTo}", which is no longer configured: add it again, or the task fails when it starts`;
}

function silentAgent(deps: WaitingDeps, record: TaskRecord): string | undefined {
  const { run } = record.snapshot.context;
  if (!run) return undefined;
  const { state, isWarned } = deps.runTracker.observation(run.id);
  const { staleThreshold } = deps.project.config.settings;
  if (!isWarned && (state?.status?.quietMs ?? 0) < staleThreshold) return undefined;
  return `its agent (pid ${state?.runner?.pid}), which has shown no sign of life for over ${staleThreshold / 1000} s`;
}

function workOnFiles(deps: WaitingDeps, record: TaskRecord): string | undefined {
  const { spec, run, merge } = record.snapshot.context;
  if (isIn(record, "review.diffing")) return "the diff of what it changed";
  if (spec.isolated && isIn(record, "execution.starting") && run?.pid === undefined) {
    const { setup } = deps.project.config.settings;
    return `its checkout to be prepared${setup ? `: \`${oneLine(setup, 100)}\`` : ""}`;
  }
  if (isIn(record, "review.landing.checkingBatch")) return "the checks on its work and that of other queued tasks";
  if (isIn(record, "review.landing.merging")) return "the merge of its change with its branch";
  if (isIn(record, "review.landing.checkingMerge", "review.landing.checkingTip", "review.landing.puttingBack"))
    return `the checks on its merge with ${merge?.branch}`;
  if (isIn(record, "review.landing.committing")) return `its commit to land on ${merge?.branch}`;
  return waitsToLand(record) ? turn(deps, record) : undefined;
}

function turn(deps: WaitingDeps, record: TaskRecord): string {
  const [ahead, { maxConcurrency }] = [aheadOf(deps, record), deps.project.config.settings];
  if (!ahead) return `its turn in the merge queue, which needs a free slot (maxConcurrency is ${maxConcurrency})`;
  const mayJoin = isIn(ahead, "review.landing.checkingBatch") && mayJoinBatch(record.snapshot.context);
  const batch = mayJoin ? ", whose batch may take it along" : "";
  return `its turn in the merge queue, behind "${ahead.snapshot.context.spec.title}"${batch}`;
}

/** What the supervisor itself does for the task, where that can take long. */
function ownWork(record: TaskRecord): string | undefined {
  const { checks, spec, limits, judgements = [] } = record.snapshot.context;
  if (isIn(record, "clarification.answering")) return "the orchestrator's model, to answer its question";
  if (isIn(record, "clarification.classifying", "review.classifying")) {
    return "the orchestrator's model, to tell whether it asked a question";
  }
  if (isIn(record, "pending.resolving")) return "the orchestrator's model, to decide about a failed dependency";
  if (isIn(record, "pending.rewriting")) return "the orchestrator's model, to rewrite it";
  if (isIn(record, "review.correcting")) return "the orchestrator's model, to tell whether a check is wrong";
  if (isIn(record, "review.checkingBefore")) return "its checks on the starting code";
  if (isIn(record, "review.checkingOldTests")) return "the old tests on its code";
  if (isIn(record, "review.auditing")) return "the orchestrator's model, to audit its work";
  if (isIn(record, "review.judging")) return `its judges: ${judgements.length} of ${limits.reviewers} have scored`;
  if (isIn(record, "review.runningHooks")) return "the hooks before completion";
  const check = isIn(record, "review.checking") ? nextCheck(record.snapshot.context) : undefined;
  if (!check || !("command" in check)) return undefined;
  return `check ${checks.length + 1} of ${spec.expectations.length}: \`${oneLine(check.command, 100)}\``;
}

function dependencies(deps: WaitingDeps, record: TaskRecord): string | undefined {
  const unmet = deps.taskIndex.dependenciesOf(record.snapshot.context).filter(({ status }) => status !== "done");
  if (unmet.length === 0) return undefined;
  const named = unmet.map(({ title, status }) => `"${title}" (${status})`);
  return `${unmet.length === 1 ? "its dependency" : "its dependencies"} ${shortList(named, 3)}`;
}

function slot(deps: WaitingDeps, record: TaskRecord): string {
  if (!deps.supervisor.since) return NO_SUPERVISOR;
  const agent = deps.agents.of(record.snapshot.context.spec);
  const limit = agent?.maxConcurrency;
  const held =
    limit &&
    deps.taskIndex.inProgress().filter((other) => deps.agents.of(other.snapshot.context.spec) === agent).length;
  return held && held >= limit
    ? `a free slot of agent "${agent.name}" (its maxConcurrency is ${limit})`
    : `a free slot (maxConcurrency is ${deps.project.config.settings.maxConcurrency})`;
}

function describeWait({ provider, until, reason }: ProviderWait): string {
  if (provider === DISK) return `storage: ${oneLine(reason, 300)}`;
  return `provider "${provider}" until ${iso(until)}: ${oneLine(reason, 300)}`;
}
