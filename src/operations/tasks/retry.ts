import * as z from "zod";
import { missionBranch } from "../../actors/effects/workspace.js";
import type {
  Agents,
  Budgets,
  Checkouts,
  Logger,
  MissionPool,
  RunStore,
  Shipping,
  TaskIndex,
  TaskPool,
} from "../../actors/parts.js";
import { APPROVAL_KINDS } from "../../domain/approvals/kinds.js";
import { modelRef, modelRefused } from "../../domain/config/agent.js";
import { label } from "../../domain/config/policy.js";
import { capOf, type MissionRecord } from "../../domain/missions/mission.js";
import { teamOf } from "../../domain/tasks/definition.js";
import { landedCommits } from "../../domain/tasks/queries.js";
import { holdsSlot, type TaskContext, type TaskRecord } from "../../domain/tasks/task.js";
import { taskSchema } from "../../domain/views.js";
import { PolpoError } from "../../lib/errors.js";
import type { RetryChoices } from "../../machines/task/events.js";
import { defineOperation, noteSchema, taskRef } from "../define.js";
import type { Lookup } from "../lookup.js";
import { refuseRival } from "../missions/amending.js";
import type { Views } from "../views/present.js";
import { withDependants } from "./dependants.js";
import { isPruned } from "./editing.js";
import { refusal } from "./refusal.js";

export type RetryDeps = {
  log: Logger;
  agents: Agents;
  budgets: Budgets;
  taskIndex: TaskIndex;
  tasks: TaskPool;
  missions: MissionPool;
  runs: RunStore;
  checkouts: Checkouts;
  shipping: Shipping;
  lookup: Lookup;
};

/** `choices` and `takesOver` are for the chosen tasks, and not for those that failed because of them. */
interface Options {
  waiveGates?: boolean;
  choices?: RetryChoices;
  takesOver?: boolean;
}

export const retryOperation = defineOperation({
  summary:
    "Try a failed task again, with the tasks that failed because of it; or ask again judges that gave no verdict",
  effect: "write",
  forPeople: true,
  input: z.strictObject({
    id: taskRef,
    agent: label.optional().describe("Another agent, who does the task from now on"),
    model: modelRef.optional().describe('Another model for this task from now on, as "provider:id"'),
    keepWork: z.boolean().optional().describe("Go on from the files of the last attempt, and not in a clean checkout"),
    text: noteSchema.optional().describe("A message for the agent, who then always works again"),
  }),
  output: taskSchema,
  async handle(deps: RetryDeps & { views: Views }, { id, ...choices }) {
    const record = await deps.lookup.task(id);
    const { approval } = record.snapshot.context;
    const hasChoices = Object.values(choices).some(Boolean);
    if (approval && APPROVAL_KINDS[approval.kind].retry && !hasChoices)
      return deps.views.task(deps.tasks.send(record, { type: "RETRY" }));
    if (record.status !== "failed") {
      const cancelFirst = `To start it over, cancel it first: \`polpo task cancel ${record.id}\`.`;
      const instead = hasChoices && record.status !== "done" ? cancelFirst : undefined;
      throw refusal(record, "Only a failed task can be retried.", instead);
    }
    await retryTasks(deps, [record], { choices });
    return deps.views.task(await deps.lookup.task(record.id));
  },
});

/** Retries failed tasks of one mission (or of none), those that failed only because of them, and the mission. */
export async function retryTasks(deps: RetryDeps, chosen: TaskRecord[], options: Options = {}): Promise<void> {
  const { waiveGates = false, choices = {}, takesOver } = options;
  const missionId = chosen[0]?.snapshot.context.spec.missionId;
  const mission = missionId === undefined ? undefined : await deps.missions.find(missionId);
  if (mission) refuseRival(deps, mission);
  const members = mission ? await deps.missions.tasksOf(mission) : await failedLooseTasks(deps);
  const retried = withDependants(chosen, members, mission?.definition.qualityGates ?? []);
  const isChosen = new Set(chosen.map(({ id }) => id));
  const choicesFor = (id: string) => (isChosen.has(id) ? choices : {});
  await deps.tasks.index(retried.flatMap((record) => record.snapshot.context.spec.dependsOn));
  for (const record of chosen) refuseIfStillBlocked(deps, record, retried);
  // A person's own work needs no model.
  for (const { id, snapshot } of takesOver ? [] : retried)
    await checkAgent(deps, snapshot.context, choicesFor(id), mission);
  const pruned = new Set<string>();
  for (const record of retried) if (await isPruned(deps, record)) pruned.add(record.id);
  const branch = mission && (await restartBranch(deps, mission, members));

  if (mission) for (const member of members) deps.taskIndex.remember(member);
  for (const record of retried) {
    const afresh = pruned.has(record.id);
    const after =
      takesOver && isChosen.has(record.id)
        ? deps.tasks.send(record, { type: "TAKE_OVER", afresh })
        : deps.tasks.send(record, { type: "RETRY", afresh, ...choicesFor(record.id) });
    // A deadline that has passed is noted here, so that it is not enforced on what a person asked for after it.
    deps.tasks.checkDeadline(after);
  }
  if (mission) deps.missions.reopen(mission, waiveGates);
  if (mission && branch) deps.missions.amend(mission.id, { branch });
}

/** Throws unless the agent that would do the task exists, and can use the model that it would get. */
async function checkAgent(
  deps: RetryDeps,
  { spec, escalation, model: chosenBefore }: TaskContext,
  choices: RetryChoices,
  mission: MissionRecord | undefined,
): Promise<void> {
  const name = choices.agent ?? escalation?.firstAgent ?? spec.assignTo;
  const agent = deps.agents.named(name, teamOf(mission?.definition ?? {}));
  const model = choices.model ?? (choices.agent ? undefined : chosenBefore);
  if (model && agent.acp) throw modelRefused(agent, model, "This retry");
  await deps.agents.checkModels([model ? { model } : agent]);
  if (!choices.model && !choices.agent) return;
  const caps = [spec.budget, capOf(mission), deps.budgets.today().cap];
  await deps.budgets.checkCaps(caps, [model ?? agent]);
}

/** A mission on which nothing has landed starts again from the user's present commit, where they may have mended the cause. */
async function restartBranch(
  deps: RetryDeps,
  mission: MissionRecord,
  members: TaskRecord[],
): Promise<MissionRecord["branch"]> {
  const usesBranch = ({ status, snapshot }: TaskRecord) =>
    holdsSlot(status) || landedCommits(snapshot.context).length > 0;
  if (!mission.isolated || members.some(usesBranch)) return undefined;
  // A repository that cannot be used fails the task, with the cause.
  const tip = await deps.checkouts
    .restart(missionBranch(mission.id, mission.definition.name), mission.branch?.base)
    .catch((error) => deps.log.once("Moving a mission's branch to HEAD", error));
  if (!tip || tip.commit === mission.branch?.base) return undefined;
  return { name: tip.branch, base: tip.commit, from: await deps.shipping.currentBranch() };
}

async function failedLooseTasks(deps: RetryDeps): Promise<TaskRecord[]> {
  const loose: TaskRecord[] = [];
  for await (const record of deps.lookup.each("tasks", { order: "oldest", status: "failed" })) {
    if (!record.snapshot.context.spec.missionId) loose.push(record);
  }
  return loose;
}

function refuseIfStillBlocked(deps: RetryDeps, record: TaskRecord, retried: TaskRecord[]): void {
  const { spec } = record.snapshot.context;
  const blocker = deps.taskIndex
    .dependenciesOf(record.snapshot.context)
    .find((dependency) => dependency.status === "failed" && !retried.some(({ id }) => id === dependency.id));
  if (!blocker) return;
  const fate = blocker.displayStatus === "failed" ? "failed" : `was ${blocker.displayStatus}`;
  throw new PolpoError(
    "conflict",
    `"${spec.title}" depends on "${blocker.title}", which ${fate}. Retry that one: \`polpo task retry ${blocker.id}\`.`,
  );
}
