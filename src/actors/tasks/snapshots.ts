// Closes the snapshot of each task that leaves the project's folder, and puts back the work that it dropped.

import { taskIdOf } from "../../domain/ids.js";
import type { Departure } from "../../domain/ports/snapshots.js";
import { hasEnded, holdsSlot, type TaskContext, type TaskRecord } from "../../domain/tasks/task.js";
import { excerpt } from "../../lib/text.js";
import { isHeld, isInProgress } from "../../machines/task/state.js";
import { unaskedOf } from "../../review/guard/dropped.js";
import type { Checkouts, Logger, Project, RunStore, RunTracker, Snapshots, TaskPool, Writer } from "../parts.js";

export type SnapshotDeps = {
  log: Logger;
  project: Project;
  checkouts: Checkouts;
  writer: Writer;
  tasks: TaskPool;
  runs: RunStore;
  runTracker: RunTracker;
  snapshots: Snapshots;
};

/** Call it as the task gives up its slot, or ends without one. The next task's start then waits for it. Never rejects. */
export async function closeSnapshot(deps: SnapshotDeps, record: TaskRecord): Promise<void> {
  const { id, status, startedAt, snapshot } = record;
  const task = snapshot.context;
  if (startedAt === undefined) return;
  if (task.spec.isolated) return status === "done" ? undefined : completeCheckout(deps, task);
  async function departure(): Promise<Departure | undefined> {
    await deps.writer.settled();
    if (deps.writer.error) return undefined;
    // A cancelled task's commands may still be running. One that a supervisor leaves in progress keeps its run, which has stopped.
    if (status !== "done" && (!holdsSlot(status) || isHeld(record))) await releaseRuns(deps, id);
    const putsBack = status === "failed" || (status === "pending" && wasSentBack(task));
    return { hasEnded: hasEnded(status), putsBack: putsBack ? unaskedOf(task) : undefined };
  }
  try {
    const { restored, failures } = await deps.snapshots.close(id, departure);
    const work = `the uncommitted work that "${task.spec.title}" threw away`;
    if (restored.length > 0) deps.log.warn(`Put back ${work}: ${excerpt(restored.join(", "), 2000)}.`, id);
    if (failures.length > 0)
      deps.log.error(`Could not put back all of ${work}: ${excerpt(failures.join("; "), 2000)}.`, id);
  } catch (error) {
    deps.log.once("Closing a snapshot", error);
  }
}

/** Ends and clears every run of a task that owns none any more. */
export async function releaseRuns(deps: Pick<SnapshotDeps, "runs" | "runTracker">, taskId: string): Promise<void> {
  const runs = (await deps.runs.list()).filter((runId) => taskIdOf(runId) === taskId);
  await Promise.all(runs.map((runId) => deps.runTracker.release(runId)));
}

/** For a task that is removed. Unless it was done, it gives back what it dropped. */
export async function dropSnapshot(deps: SnapshotDeps, id: string, unfinished: TaskRecord | undefined): Promise<void> {
  await (unfinished ? closeSnapshot(deps, { ...unfinished, status: "failed" }) : deps.writer.settled());
  if (deps.writer.error) return;
  await deps.snapshots.drop([id], { dryRun: false }).catch((error) => deps.log.once("Dropping a snapshot", error));
}

/** Does what a kill kept from being done. */
export async function settleSnapshots(deps: SnapshotDeps): Promise<void> {
  for (const id of await deps.snapshots.list("unsettled")) {
    const record = await deps.tasks.find(id);
    if (!record) await deps.snapshots.drop([id], { dryRun: false });
    // What a person does in the folder that they took over is the task's work.
    else if (!isInProgress(record) && record.snapshot.context.takeover !== "held") await closeSnapshot(deps, record);
  }
  for (const id of deps.checkouts.withFilesAside()) {
    const record = await deps.tasks.find(id);
    if (record && !isInProgress(record)) await closeSnapshot(deps, record);
  }
  await deps.snapshots.tidy();
}

/** A person may look at the checkout now, so the files that were aside for its checks return. Workers see to their own. */
async function completeCheckout(deps: SnapshotDeps, { spec, output, changes }: TaskContext): Promise<void> {
  if ((output === undefined && !changes) || deps.project.config.settings.runners === "queue") return;
  await deps.checkouts.putBack(spec.id).catch((error) => deps.log.once("Putting back a checkout's files", error));
}

function wasSentBack({ decisions }: TaskContext): boolean {
  return decisions.at(-1)?.kind === "flagged" && decisions.at(-1)?.verdict === "revised";
}
