import * as z from "zod";
import type { TaskIndex, TaskPool } from "../../actors/parts.js";
import { newId } from "../../domain/ids.js";
import { capOf, type MissionRecord } from "../../domain/missions/mission.js";
import type { Synced } from "../../domain/ports/shipping.js";
import { taskDefinitionSchema, teamOf } from "../../domain/tasks/definition.js";
import { landedCommits } from "../../domain/tasks/queries.js";
import { hasEnded, type TaskRecord } from "../../domain/tasks/task.js";
import { PolpoError } from "../../lib/errors.js";
import { excerpt, oneLine } from "../../lib/text.js";
import { defineOperation, missionRef } from "../define.js";
import type { Lookup } from "../lookup.js";
import { missionToAmend } from "../missions/amending.js";
import { type ValidationDeps, validateTasks } from "../tasks/validate.js";
import { baseField, branchOf, type ShippingDeps, standingChecks } from "./mission-branch.js";

type Deps = ShippingDeps & ValidationDeps & { lookup: Lookup; tasks: TaskPool; taskIndex: TaskIndex };

const MAX_CHECKS = 100;

export const syncOperation = defineOperation({
  summary: "Merge the base branch into a mission's branch. Conflicts go to an agent, and the result is checked",
  effect: "write",
  forPeople: true,
  input: z.strictObject({ id: missionRef, base: baseField }),
  output: z.object({
    missionId: z.string(),
    outcome: z.enum(["up_to_date", "merged", "conflicts"]),
    branch: z.string(),
    base: z.string(),
    conflicts: z.array(z.string()),
    taskId: z.string().optional().describe("The task that resolves the conflicts"),
    isActive: z.boolean().describe("Whether the mission has work or checks left for a supervisor"),
    warnings: z.array(z.string()),
  }),
  async handle(deps: Deps, { id, base }) {
    const mission = await missionToAmend(deps, id);
    const members = await deps.missions.tasksOf(mission);
    const branch = branchOf(mission, members);
    const about = { missionId: mission.id, branch: branch.branch };
    const underWay = members.find(
      ({ status, snapshot: { context } }) => context.spec.sync && !context.landed && !hasEnded(status),
    );
    if (underWay?.snapshot.context.spec.sync) {
      const { base, conflicts } = underWay.snapshot.context.spec.sync;
      const warnings = ["An earlier sync is still being resolved. Sync again once that is done."];
      return {
        ...about,
        outcome: "conflicts" as const,
        base,
        conflicts,
        taskId: underWay.id,
        isActive: true,
        warnings,
      };
    }

    const failed = members.find(
      ({ status, snapshot: { context } }) =>
        context.spec.sync && status === "failed" && context.lastFailure?.code !== "cancelled",
    );
    if (failed) {
      throw new PolpoError(
        "conflict",
        `The task of an earlier sync failed. Go on with \`polpo task retry ${failed.id}\`, resolve it yourself with \`polpo task takeover ${failed.id}\`, or drop it with \`polpo task remove ${failed.id}\` and sync again.`,
      );
    }

    const taskId = newId("t");
    const synced = await deps.shipping.sync(branch, { base, taskId });
    const result = {
      ...about,
      outcome: synced.outcome,
      branch: synced.branch,
      base: synced.base,
      warnings: synced.warnings,
    };
    if (synced.outcome === "conflicts") {
      await addTask(deps, mission, members, taskId, synced);
      return { ...result, conflicts: synced.conflicts, taskId, isActive: true };
    }
    // By the tree, so that a repeat also makes up for a kill that came between the merge and this.
    const isStale = synced.outcome === "merged" || (branch.checkedTree ?? synced.tree) !== synced.tree;
    const isDue = isStale && (mission.status === "active" || members.every(({ status }) => status === "done"));
    if (isDue) deps.missions.amended(mission);
    deps.missions.noteBranch(mission.id, synced.branch, branch.cutAt);
    return { ...result, conflicts: [], isActive: isDue || mission.status === "active" };
  },
});

/** Its checkout starts from the merge, so its change, which is what gets reviewed, is the resolution alone. */
async function addTask(
  deps: Deps,
  mission: MissionRecord,
  members: TaskRecord[],
  id: string,
  { base, commit, start, conflicts, branch }: Extract<Synced, { outcome: "conflicts" }>,
): Promise<void> {
  const checks = standingChecks(mission, members).slice(0, MAX_CHECKS);
  const team = teamOf(mission.definition);
  const landed = members.map(({ snapshot }) => snapshot.context).filter((task) => landedCommits(task).length > 0);
  const known = [...team, ...deps.project.config.agents].find(({ name }) => name === landed.at(-1)?.spec.assignTo);
  const first = `Merge ${oneLine(base, 100)}`;
  let title = first;
  for (let count = 2; deps.taskIndex.memberTitled(mission.id, title); count++) title = `${first} (${count})`;
  const titles = landed.map(({ spec }) => `- ${spec.title}`);
  const definition = taskDefinitionSchema.parse({
    title,
    assignTo: deps.agents.named(known?.name, team).name,
    description: [
      `Resolve the conflicts of merging the branch ${base} into this mission's work. The merge is in your folder, with conflict markers in these files:`,
      excerpt(conflicts.map((path) => `- ${path}`).join("\n"), 4000),
      `The side marked "${base}" is what others have committed there, and the side marked "your change" is the mission's work. \`git log ${start.slice(0, 12)}^1..${commit.slice(0, 12)}\` lists their commits. Keep what both sides do, remove every marker, and change nothing else unless the checks need it. Run no git merge of your own.`,
      `The mission's work:\n${excerpt([oneLine(mission.definition.description ?? "", 1000), ...titles].join("\n").trim(), 3000)}`,
    ].join("\n\n"),
    // The tasks that they are copied from answer for them at the mission's end.
    expectations: checks.map(({ expectation }) => ({ ...expectation, final: false })),
  });
  await validateTasks(deps, [definition], team, capOf(mission));
  const sync = { base, commit, start, conflicts, subject: `Merge branch '${base}' into ${branch}` };
  deps.tasks.create({
    ...definition,
    assignTo: definition.assignTo as string,
    id,
    missionId: mission.id,
    isolated: true,
    sync,
  });
  deps.missions.addTask(mission, id);
}
