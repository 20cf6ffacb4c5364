import { createActor } from "xstate";
import { Agents } from "../actors/agents.js";
import { type DutyDeps, withDuties } from "../actors/duties/index.js";
import { dropBatchCheckout } from "../actors/effects/batch.js";
import { consult } from "../actors/effects/consult.js";
import { type EffectDeps, withEffects } from "../actors/effects/index.js";
import { type Inspector, redactingInspector } from "../actors/inspection.js";
import type { LifecycleDeps } from "../actors/lifecycle.js";
import { Logger } from "../actors/logger.js";
import { type MissionEffectDeps, withMissionEffects } from "../actors/missions/effects.js";
import { MissionPool } from "../actors/missions/mission-pool.js";
import { Schedules } from "../actors/missions/schedules.js";
import { Outbox } from "../actors/notifications/outbox.js";
import type { Project } from "../actors/project.js";
import { Budgets } from "../actors/spend/budgets.js";
import { ProviderWaits } from "../actors/spend/provider-waits.js";
import { Spend } from "../actors/spend/spend.js";
import { Supervisor } from "../actors/supervisor.js";
import { keepLessons } from "../actors/tasks/lessons.js";
import { ParallelChecks } from "../actors/tasks/parallel-checks.js";
import { RunTracker } from "../actors/tasks/run-tracker.js";
import { closeSnapshot, dropSnapshot } from "../actors/tasks/snapshots.js";
import { TaskIndex } from "../actors/tasks/task-index.js";
import { TaskPool } from "../actors/tasks/task-pool.js";
import { WorkQueue } from "../actors/work-queue.js";
import { Writer } from "../actors/writer.js";
import type { LiveEvent } from "../domain/events/events.js";
import { Lookup } from "../operations/lookup.js";
import type { HandlerDeps } from "../operations/registry.js";
import { createViews } from "../operations/views/present.js";
import { knownSecrets, Secrets } from "../services/secrets.js";
import { createSnapshots } from "../workspace/snapshots/index.js";
import type { Ports } from "./ports.js";

/** All that duties, effects and operations declare that they use. Only `app/` sees the whole. */
export type Parts = DutyDeps & EffectDeps & MissionEffectDeps & HandlerDeps & LifecycleDeps;

export interface ComposeOptions {
  publish(event: LiveEvent): void;
  /** Whether this process still has the project's lock. Without it, no duty runs. */
  holdsLock(): boolean;
  inspect?: Inspector;
  taskIndex?: TaskIndex;
}

/** The composition root. Each part is built from those before it, and calls back to later ones only through a function. */
export function compose(project: Project, ports: Ports, options: ComposeOptions): Parts {
  const { store, ledger, runs, launcher, checkouts } = ports;
  const { publish, holdsLock, inspect, taskIndex = new TaskIndex() } = options;
  const secrets = new Secrets();
  secrets.add(knownSecrets(project));
  const work = new WorkQueue();
  const writer = new Writer(store, project.clock, publish);
  const log = new Logger({ writer, secrets });
  const waits = new ProviderWaits(writer);
  const supervisor = new Supervisor(() =>
    createActor(withDuties(parts), {
      id: "supervisor",
      input: { tickInterval: project.config.settings.tickInterval },
      clock: project.clock,
      inspect: inspect && redactingInspector(inspect, { secrets, log }),
    }),
  );
  const base = { project, secrets, writer, log, work, supervisor, store, taskIndex };
  const tasks = new TaskPool({
    ...base,
    machine: () => withEffects(parts),
    onLeave(record) {
      keepLessons(base, record);
      work.track(closeSnapshot(parts, record));
      work.track(dropBatchCheckout(parts, record.snapshot.context));
    },
    onRemove: (id, unfinished) => work.track(dropSnapshot(parts, id, unfinished)),
  });
  const missions = new MissionPool({ ...base, tasks, runs, machine: () => withMissionEffects(parts) });
  const agents = new Agents({ ...base, missions });
  const schedules = new Schedules({ ...base, missions, agents });
  const runTracker = new RunTracker({ ...base, runs, launcher });
  const spend = new Spend({ ...base, tasks, missions, ledger });
  const budgets = new Budgets({ ...base, tasks, missions, agents, spend, runs, launcher });
  const state = { ...base, waits, tasks, missions, agents, schedules, runTracker, spend, budgets };
  const parts: Parts = {
    ...ports,
    ...state,
    holdsLock,
    parallelChecks: new ParallelChecks(),
    snapshots: createSnapshots(project.paths, () => secrets.values),
    outbox: new Outbox({ ...base, holdsLock }),
    consult: (...call) => consult({ ...state, ledger }, ...call),
    lookup: new Lookup(state),
    views: createViews({ ...state, launcher, checkouts }),
  };
  return parts;
}
