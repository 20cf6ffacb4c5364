import { fromPromise } from "xstate";
import type { DepsOf } from "../../lib/deps-of.js";
import { type Duty, supervisorMachine } from "../../machines/supervisor.js";
import type { MissionPool, Project, TaskIndex, TaskPool } from "../parts.js";
import { checkDeadlines } from "./check-deadlines.js";
import { checkHealth } from "./check-health.js";
import { collectResults } from "./collect-results.js";
import { evaluateGates } from "./evaluate-gates.js";
import { processApprovals } from "./process-approvals.js";
import { recoverOrphans } from "./recover-orphans.js";
import { resolveDeadlocks } from "./resolve-deadlocks.js";
import { limitsFor, spawnReady } from "./spawn-ready.js";

/** Each duty works from what is stored, so it does no harm to run one too often, and no hint is ever needed. */
const DUTIES = {
  collectResults,
  assess,
  retryOrFix,
  spawnReady,
  checkHealth,
  resolveDeadlocks,
  recoverOrphans,
  checkDeadlines,
  evaluateGates,
  processApprovals,
} satisfies Record<Duty, (deps: never) => void | Promise<void>>;

export type DutyDeps = DepsOf<(typeof DUTIES)[Duty]> & { holdsLock(): boolean };

/** The supervisor's machine with its duties. */
export function withDuties(deps: DutyDeps): typeof supervisorMachine {
  const actors = Object.entries(DUTIES).map(([name, duty]) => [
    name,
    fromPromise<void, undefined>(() =>
      deps.work
        .exclusive(() => (deps.supervisor.since && deps.holdsLock() ? duty(deps) : undefined))
        .catch((error) => deps.log.once(name, error)),
    ),
  ]);
  function announceTick(): void {
    const { pending, awaiting_approval } = deps.taskIndex.liveTally;
    const data = { running: deps.taskIndex.inProgress().length, waiting: pending + awaiting_approval };
    deps.writer.announce({ type: "orchestrator:tick", data });
  }
  return supervisorMachine.provide({ actors: Object.fromEntries(actors), actions: { announceTick } });
}

function assess(deps: { project: Project; missions: MissionPool; taskIndex: TaskIndex; tasks: TaskPool }): void {
  for (const record of deps.tasks.in("review.queued", "review.resuming")) {
    deps.tasks.send(record, { type: "ASSESS", limits: limitsFor(deps, record.snapshot.context.spec) });
  }
}

function retryOrFix({ tasks }: { tasks: TaskPool }): void {
  for (const record of tasks.in("execution.runFailed", "review.checksFailed")) {
    tasks.send(record, { type: "RETRY_OR_FIX" });
  }
}
