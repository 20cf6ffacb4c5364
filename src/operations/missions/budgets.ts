import * as z from "zod";
import type { Agents, Budgets, MissionPool, Project, TaskIndex, WorkQueue } from "../../actors/parts.js";
import type { Spender } from "../../actors/spend/budgets.js";
import { type Budget, budgetSchema } from "../../domain/config/policy.js";
import { phrase } from "../../domain/refusals.js";
import {
  type Account,
  accountSchema,
  describeAccount,
  NOTHING_SPENT,
  shareUsed,
} from "../../domain/spend/allowance.js";
import { chosenModel } from "../../domain/tasks/queries.js";
import { hasEnded } from "../../domain/tasks/task.js";
import { PolpoError } from "../../lib/errors.js";
import { defineOperation, missionRef, taskRef } from "../define.js";
import type { Lookup } from "../lookup.js";

type Deps = {
  project: Project;
  work: WorkQueue;
  agents: Agents;
  taskIndex: TaskIndex;
  missions: MissionPool;
  budgets: Budgets;
  lookup: Lookup;
};

const namedAccount = z.object({ ...accountSchema.shape, name: z.string() });

export const budgetOperations = {
  show: defineOperation({
    summary: "Show today's spending, and that of each active mission and of each unfinished task with a cap",
    effect: "read",
    input: z.strictObject({}),
    output: z.array(namedAccount),
    async handle(deps: Deps) {
      const { budgets, missions, taskIndex } = deps;
      await deps.work.exclusive(() => deps.budgets.collectSpend());
      const capped = taskIndex
        .liveRecords()
        .flatMap(({ snapshot }) => (snapshot.context.spec.budget ? snapshot.context : []));
      return [
        { ...budgets.today(), name: "today" },
        ...missions.active().map(({ id, definition }) => ({
          scope: "mission" as const,
          id,
          name: definition.name,
          cap: missions.capOf(id) ?? {},
          spent: missions.spentBy(id),
        })),
        ...capped.map(({ spec, spent = NOTHING_SPENT }) => ({
          scope: "task" as const,
          id: spec.id,
          name: spec.title,
          cap: spec.budget ?? {},
          spent,
        })),
      ];
    },
  }),

  set: defineOperation({
    summary: "Set the cap of a task, of a mission or, with neither, of today. A part that is not given stays as it is",
    effect: "write",
    forPeople: true,
    input: z.strictObject({ task: taskRef.optional(), mission: missionRef.optional(), ...budgetSchema.shape }),
    output: namedAccount.extend({ warnings: z.array(z.string()) }),
    async handle(deps: Deps, { task, mission, ...given }) {
      if (!budgetSchema.safeParse(given).success)
        throw new PolpoError("invalid_input", "Give the cap: usd, tokens or both.");
      await deps.budgets.collectSpend();
      const account = await findAccount(deps, task, mission);
      const cap = { ...account.cap, ...given };
      const models = deps.taskIndex.liveRecords().flatMap(({ snapshot: { context } }) => {
        const drawsOnIt = account.scope === "day" || [context.spec.id, context.spec.missionId].includes(account.id);
        return (drawsOnIt && (chosenModel(context) ?? deps.agents.of(context.spec))) || [];
      });
      if (account.scope === "day") models.push(...deps.project.config.agents);
      const warnings = await deps.budgets.checkCaps([cap], models);
      deps.budgets.changeCap(account, cap);
      return { ...account, cap, warnings };
    },
  }),
};

/** Raises the cap that a task waits for: to `given`, or else by as much again. */
export function raiseCap(budgets: Budgets, spender: Spender, asked: Account, given: Budget | undefined): void {
  const account = budgets.accountsOf(spender).find(({ scope }) => scope === asked.scope);
  if (!account) return;
  const { cap, spent } = account;
  const again = (most: number | undefined, used: number) => (most !== undefined && used >= most ? used + most : most);
  const wanted = given ?? { usd: again(cap.usd, spent.usd), tokens: again(cap.tokens, spent.tokens) };
  const raised = { ...cap, ...JSON.parse(JSON.stringify(wanted)) };
  if (shareUsed({ cap: raised, spent }) >= 1) {
    throw new PolpoError("invalid_input", `${describeAccount({ ...account, cap: raised })} ${phrase("higherCap")}`);
  }
  budgets.setCap(account, raised);
}

async function findAccount(deps: Deps, task?: string, mission?: string): Promise<z.infer<typeof namedAccount>> {
  if (task !== undefined && mission !== undefined)
    throw new PolpoError("invalid_input", "Name a task or a mission, not both.");
  if (task !== undefined) {
    const { status, snapshot } = await deps.lookup.task(task);
    const { spec, spent = NOTHING_SPENT } = snapshot.context;
    if (hasEnded(status))
      throw new PolpoError("conflict", `"${spec.title}" is ${status}. Only an unfinished task takes a cap.`);
    return { scope: "task", id: spec.id, name: spec.title, cap: spec.budget ?? {}, spent };
  }
  if (mission === undefined) return { ...deps.budgets.today(), name: "today" };
  const {
    id,
    status,
    definition: { name },
  } = await deps.lookup.mission(mission);
  if (status !== "active")
    throw new PolpoError("conflict", `"${name}" is ${status}. Only an active mission takes a cap.`);
  return { scope: "mission", id, name, cap: deps.missions.capOf(id) ?? {}, spent: deps.missions.spentBy(id) };
}
