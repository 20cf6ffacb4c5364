import { chosenModel } from "../domain/tasks/queries.js";
import { iso } from "../lib/time.js";
import { type CollectResultsDeps, collectResults } from "./duties/collect-results.js";
import type {
  Agents,
  Logger,
  MissionPool,
  Outbox,
  Project,
  RunControl,
  RunStore,
  Schedules,
  Secrets,
  Spend,
  Store,
  WorkQueue,
} from "./parts.js";
import { closeSnapshot, type SnapshotDeps, settleSnapshots } from "./tasks/snapshots.js";

export type LifecycleDeps = SnapshotDeps &
  CollectResultsDeps & {
    project: Project;
    secrets: Secrets;
    log: Logger;
    work: WorkQueue;
    runs: RunStore;
    agents: Agents;
    missions: MissionPool;
    schedules: Schedules;
    spend: Spend;
    outbox: Outbox;
    store: Store;
    launcher: RunControl;
  };

const MAX_INSPECTED = 200;

/** Reads the unfinished work, and of the history only what that work depends on. */
export async function load(deps: LifecycleDeps): Promise<void> {
  const { taskIndex, missions } = deps;
  await deps.outbox.load();
  await missions.load();
  if (!taskIndex.isLoaded) {
    const live = await deps.store.live("tasks");
    for (const record of live) taskIndex.place(record);
    await missions.indexTasks();
    await deps.tasks.index(live.flatMap((record) => record.snapshot.context.spec.dependsOn));
    taskIndex.isLoaded = true;
  }
  await deps.schedules.load();
  deps.agents.protectGranted([...taskIndex.grantedEnv]);
  await deps.budgets.load();
  await deps.spend.load();
  await deps.budgets.collectSpend();
  for (const { snapshot } of taskIndex.inProgress())
    if (snapshot.context.run) await deps.runTracker.look(snapshot.context.run.id);
}

/** Takes over the tasks in progress and starts to tick. */
export async function supervise(deps: LifecycleDeps): Promise<void> {
  const { taskIndex, tasks, writer, launcher, project } = deps;
  // Refusing to start beats failing every task for want of a key in this one shell.
  const specs = taskIndex.liveRecords().map((record) => record.snapshot.context.spec);
  const agents = specs.flatMap((spec) => deps.agents.of(spec) ?? []);
  const users = taskIndex.liveRecords().flatMap(({ snapshot: { context } }) => {
    const model = chosenModel(context);
    return model ? { model } : (deps.agents.of(context.spec) ?? []);
  });
  if (specs.length > 0) await deps.agents.checkModels(users);
  await deps.agents.checkSandbox(agents);
  for (const spec of new Map(
    specs.map((one) => [`${one.assignTo} ${one.missionId} ${one.budget && one.id}`, one]),
  ).values()) {
    const agent = deps.agents.of(spec);
    if (agent) await deps.budgets.checkCapsOf(spec, agent);
  }
  await deps.secrets.readFiles(deps.project);

  writer.emit({ type: "orchestrator:started", data: { pid: process.pid } });
  for (const { id: taskId, status, snapshot } of taskIndex.inProgress()) {
    const state = snapshot.context.run && deps.runTracker.observation(snapshot.context.run.id).state;
    const runnerAlive = state?.runner !== undefined && launcher.isAlive(state.runner);
    writer.emit({ type: "task:recovered", data: { taskId, status, runnerAlive } });
  }
  await deps.budgets.takeOver();
  await writer.commit("The supervisor did not start.");
  await settleSnapshots(deps).catch((error) => deps.log.once("Settling snapshots", error));
  await deps.outbox.start();
  // An actor that was woken while loading holds an effect that will never run.
  tasks.releaseAll();
  deps.missions.releaseChecking();
  deps.supervisor.since = iso(project.clock.now());
  for (const record of [...taskIndex.inProgress(), ...taskIndex.recovering()]) tasks.wake(record);
  deps.missions.wakeChecking();
  deps.supervisor.send({ type: "SUPERVISE" });
}

/** An inspector learns of a machine only when it has an actor. So what only waits gets one, for the length of an event. */
export function showToInspector({ missions, tasks, taskIndex }: LifecycleDeps): void {
  missions.wakeAll();
  // No state takes this event but one in which the task is in progress, and that has an actor already.
  for (const record of taskIndex.mostPressing(MAX_INSPECTED)) {
    if (record.status === "awaiting_approval" || record.status === "pending") tasks.send(record, { type: "RESUME" });
  }
}

/** Stops supervising. Every task stays where it is, for the next supervisor. */
export async function standDown(deps: LifecycleDeps, { keepRunners }: { keepRunners: boolean }): Promise<void> {
  const { taskIndex, runs, launcher } = deps;
  deps.supervisor.since = undefined;
  deps.supervisor.send({ type: "STAND_DOWN" });
  await deps.work.exclusive(() => {
    deps.tasks.releaseAll();
    deps.missions.releaseChecking();
  });
  await deps.work.drain();
  if (!keepRunners) {
    // A run that was only planned has no runner to pause, and stays open for the next supervisor to launch.
    await Promise.all((await runs.list()).map((runId) => launcher.stop(runId)));
  }
  await deps.work.exclusive(async () => {
    await collectResults(deps);
    deps.missions.report();
  });
  await deps.runTracker.reconcile();
  await launcher.sweep(taskIndex.ownedRuns());
  // Until the next supervisor starts, whatever happens in the folder is the user's doing.
  for (const record of keepRunners ? [] : taskIndex.inProgress()) await closeSnapshot(deps, record);
  await deps.snapshots.tidy().catch((error) => deps.log.once("Settling snapshots", error));
  deps.writer.emit({ type: "orchestrator:shutdown", data: { keepRunners } });
  await deps.outbox.flush();
}

export async function close(deps: LifecycleDeps): Promise<void> {
  await deps.outbox.close();
  await deps.work.exclusive(() => {
    deps.tasks.releaseAll();
    deps.missions.releaseAll();
  });
  await deps.snapshots.closed();
  deps.supervisor.stop();
  deps.runTracker.close();
  await deps.writer.close();
  await deps.launcher.close();
  await deps.store.close();
  await deps.checkouts.close();
}
