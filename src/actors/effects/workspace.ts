// Makes a task's folder ready.

import { CheckoutChanged, SHARED_BRANCH, type TargetBranch } from "../../domain/ports/checkouts.js";
import { failedSetupText } from "../../domain/tasks/inbox-text.js";
import { needsOf } from "../../domain/tasks/queries.js";
import type { Failure, TaskContext } from "../../domain/tasks/task.js";
import { isDiskUnwritable, messageOf, PolpoError } from "../../lib/errors.js";
import { excerpt } from "../../lib/text.js";
import type {
  Agents,
  Checkouts,
  Logger,
  MissionPool,
  Project,
  RunStore,
  Secrets,
  Shipping,
  Snapshots,
  TaskPool,
  Workspaces,
} from "../parts.js";
import { preparationOf } from "./preparation.js";

export type WorkspaceDeps = {
  project: Project;
  secrets: Secrets;
  log: Logger;
  agents: Agents;
  tasks: TaskPool;
  missions: MissionPool;
  workspaces: Workspaces;
  checkouts: Checkouts;
  runs: RunStore;
  snapshots: Snapshots;
  shipping: Shipping;
};

/** What went wrong with a task's files, as its failure. Throws what is no failure, such as a full disk. */
export function failureFrom(
  deps: { secrets: Secrets },
  task: TaskContext,
  error: unknown,
  signal: AbortSignal,
): Failure {
  if (signal.aborted || error instanceof CheckoutChanged) throw error;
  if (isDiskUnwritable(error)) throw new PolpoError("storage_failed", messageOf(error), { cause: error });
  const kept =
    task.changes || task.output ? `\nIts work is kept: \`polpo task retry ${task.spec.id}\` goes on with it.` : "";
  return workspaceFailure(deps, `${excerpt(messageOf(error), 3000)}${kept}`);
}

/** Resolves with why the task cannot start, if it cannot. */
export async function prepareWorkspace(
  deps: WorkspaceDeps,
  task: TaskContext,
  signal: AbortSignal,
): Promise<Failure | undefined> {
  const dependencies = (await deps.tasks.findAll(needsOf(task))).map(({ snapshot }) => snapshot.context);
  if (!task.spec.isolated && deps.project.config.settings.runners === "queue") {
    return workspaceFailure(
      deps,
      'It was made to work in the project\'s own folder, which no worker has. Add it again, or set runners to "local".',
    );
  }
  if (!task.spec.isolated) return void (await prepareFolder(deps, task, dependencies));

  const unseen = await uncommittedWork(deps, task, dependencies);
  if (unseen) return workspaceFailure(deps, unseen);
  // Its `setup` may still be running for a supervisor that was killed.
  await deps.workspaces.reapChecks();
  const needs = dependencies.flatMap(({ landing }) => landing?.commit ?? []);
  const attempt = task.sessionId ?? "";
  // The checkout went as the task landed, and the message that reopens it says what the new one holds.
  const isReopening = task.landed && !task.changes && task.inbox.length > 0;
  const hasBegun =
    task.run?.resumes && !isReopening && (await deps.runs.transcript(attempt, { after: 0, limit: 1 })).length > 0;
  const { missionId } = task.spec;
  const isFirst = missionId !== undefined && !deps.missions.held(missionId)?.branch;
  const from = isFirst ? await deps.shipping.currentBranch() : undefined;
  const made = await deps.checkouts.prepare(
    {
      attempt,
      target: targetBranchOf(deps, task),
      needs,
      hasBegun,
      keepsWork: task.keepsWork,
      left: task.leftWork,
      folder: task.landed?.folder,
    },
    preparationOf(deps, task, signal),
  );
  if ("branch" in made && made.isRestored) throw new CheckoutChanged("restored");
  if ("branch" in made && made.lacksHead) {
    const message = `"${task.spec.title}" starts from ${made.branch}, which lacks commits of your HEAD. Merge or delete that branch, and later tasks start from HEAD.`;
    deps.log.warn(message, task.spec.id);
  }
  if ("branch" in made) return void deps.missions.noteBranch(missionId, made.branch, made.base, from);
  return workspaceFailure(deps, failedSetupText(made.failedSetup));
}

export function targetBranchOf(deps: WorkspaceDeps, { spec: { missionId, sync } }: TaskContext): TargetBranch {
  if (missionId === undefined) return { id: SHARED_BRANCH, name: SHARED_BRANCH, followsHead: true };
  return { ...missionBranch(missionId, deps.missions.nameOf(missionId) ?? missionId), sync };
}

export function missionBranch(id: string, name: string): TargetBranch {
  return { id, name, followsHead: false };
}

async function prepareFolder(deps: WorkspaceDeps, task: TaskContext, dependencies: TaskContext[]): Promise<void> {
  const { spec, counters, changes } = task;
  for (const { landing, spec: other } of counters.run === 1 ? dependencies : []) {
    if (!landing?.commit) continue;
    const message = `"${spec.title}" works in the project's folder, which has the work of "${other.title}" only if you have merged ${landing.branch}.`;
    deps.log.warn(message, spec.id);
  }
  // A snapshot taken now would hide what the task has changed already.
  if (!changes?.isBlind) await deps.snapshots.take(spec.id);
}

/** A dependency that worked in the project's own folder reaches a checkout only through a commit of the user's. */
async function uncommittedWork(
  deps: WorkspaceDeps,
  task: TaskContext,
  dependencies: TaskContext[],
): Promise<string | undefined> {
  const shared = dependencies.filter(({ spec }) => !spec.isolated);
  if (shared.length === 0 || task.output !== undefined) return undefined;
  const uncommitted = new Set(await deps.checkouts.uncommitted());
  for (const { spec, changes, filesCreated, filesEdited } of shared) {
    const files = [...filesCreated, ...filesEdited, ...Object.values(changes?.files ?? {}).flat()];
    const unseen = [...new Set(files)].filter((path) => uncommitted.has(path));
    if (unseen.length > 0)
      return `Its checkout would lack the work of "${spec.title}", which no commit holds: ${excerpt(unseen.join(", "), 500)}. Commit that, then retry.`;
  }
  return undefined;
}

function workspaceFailure({ secrets }: { secrets: Secrets }, message: string): Failure {
  return { code: "workspace_error", message: secrets.redactor.text(message) };
}
