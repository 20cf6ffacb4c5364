// What the operations that ship a mission share.
import * as z from "zod";
import { preparationOf } from "../../actors/effects/preparation.js";
import type { Agents, Logger, MissionPool, Project, Secrets, Shipping } from "../../actors/parts.js";
import { dueChecks } from "../../domain/missions/final-checks.js";
import type { MissionRecord } from "../../domain/missions/mission.js";
import type { HookOptions, MissionBranch } from "../../domain/ports/shipping.js";
import type { WorkspaceCheck } from "../../domain/ports/workspace.js";
import { phrase } from "../../domain/refusals.js";
import { countsOf, displayStatusOf, isIncomplete, wasCancelledAlone } from "../../domain/tasks/display-status.js";
import { landedCommits } from "../../domain/tasks/queries.js";
import type { TaskContext, TaskRecord } from "../../domain/tasks/task.js";
import { PolpoError } from "../../lib/errors.js";

export type ShippingDeps = {
  project: Project;
  secrets: Secrets;
  agents: Agents;
  log: Logger;
  missions: MissionPool;
  shipping: Shipping;
};

export const branchName: z.ZodString = z.string().min(1).max(250);
export const baseField = branchName
  .optional()
  .describe("The base branch; by default the one that the mission was cut from");
export const hookFields = {
  verify: z.boolean().default(true).describe("Whether the repository's git hooks run"),
  acceptHooks: z
    .boolean()
    .default(false)
    .describe("The person has read this work's changes to git hooks and their settings"),
};

/** Throws unless work of the mission has landed on a branch. */
export function branchOf(mission: MissionRecord, members: TaskRecord[]): MissionBranch {
  const { id, definition, branch, isolated, startedAt, snapshot } = mission;
  const landed = members.flatMap(({ snapshot }) => landedCommits(snapshot.context));
  if (branch && landed.length > 0) {
    const { name, base: cutAt, from: cutFrom } = branch;
    return {
      id,
      name: definition.name,
      branch: name,
      cutAt,
      cutFrom,
      taskIds: mission.taskIds,
      landed,
      checkedTree: snapshot.context.final?.tree,
    };
  }
  const why =
    startedAt === undefined
      ? `has not started. Start it with \`polpo mission execute ${id}\`.`
      : isolated
        ? `has landed no work. \`polpo mission show ${id}\` says where it stands.`
        : 'worked in the project\'s own folder, so it has no branch. Commit its changes with git. With settings.isolation "worktree", later missions get one.';
  throw new PolpoError("conflict", `"${definition.name}" ${why}`);
}

/** `otherwise` is how to ship it all the same. */
export function requireCompleted(mission: MissionRecord, members: TaskRecord[], otherwise: string): void {
  const { id, status, definition, isPaused } = mission;
  if (status === "completed") return;
  const counts = countsOf(members.map(({ status, snapshot }) => displayStatusOf(status, snapshot.context)));
  const cancelled = members.find(
    ({ status, snapshot }) => status === "failed" && wasCancelledAlone(snapshot.context.lastFailure),
  );
  let [shown, way]: [string, string] = [isPaused ? "paused" : status, `Go on with \`polpo mission resume ${id}\``];
  if (status === "active" && !isPaused) way = phrase("letItFinish");
  if (isIncomplete(status, counts)) shown = "incomplete";
  if (shown === "incomplete" && cancelled) {
    const { title, id } = cancelled.snapshot.context.spec;
    way = `To have it checked without "${title}", run \`polpo task remove ${id}\` and \`polpo run\``;
  }
  throw new PolpoError(
    "conflict",
    `"${definition.name}" is ${shown}, so its result is not proven. ${way}, or ${otherwise}.`,
  );
}

/** The final checks that a workspace can run, as far as they are to pass by now, each with the task whose sandbox it has. */
export function standingChecks(
  mission: MissionRecord,
  members: TaskRecord[],
): { expectation: WorkspaceCheck; owner: TaskContext }[] {
  const done = members.flatMap(({ status, snapshot }) => (status === "done" ? snapshot.context : []));
  const waived = mission.snapshot.context.final?.results.flatMap(({ key, status }) => (status === "waived" ? key : []));
  const own = done.length === members.length ? mission.definition : {};
  return dueChecks(
    own,
    done.map(({ spec }) => spec),
  ).flatMap(({ key, expectation, owners }) => {
    const owner = done.find(({ spec }) => spec === owners[0]) ?? done[0];
    return owner && expectation.type !== "custom" && !waived?.includes(key) ? { expectation, owner } : [];
  });
}

/** Hooks get the environment and the sandbox of the mission's first task. */
export async function hookOptionsFor(
  deps: ShippingDeps,
  [mission, members]: [MissionRecord, TaskRecord[]],
  { verify, acceptHooks }: Pick<HookOptions, "verify" | "acceptHooks">,
  signal: AbortSignal,
): Promise<HookOptions> {
  await deps.secrets.readFiles(deps.project);
  const optionsOf = (task: TaskContext) => ({
    ...preparationOf(deps, task, signal),
    taskId: mission.id,
    named: [],
    onProgress: undefined,
  });
  return {
    verify,
    acceptHooks,
    preparation: optionsOf((members[0] as TaskRecord).snapshot.context),
    checks: standingChecks(mission, members).map(({ expectation, owner }) => ({
      expectation,
      options: { ...optionsOf(owner), isSetup: false },
    })),
  };
}
