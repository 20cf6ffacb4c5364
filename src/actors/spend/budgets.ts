import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Agent } from "../../domain/config/agent.js";
import { type Budget, budgetSchema } from "../../domain/config/policy.js";
import type { RunControl, RunStore } from "../../domain/ports/runs.js";
import type { Store } from "../../domain/ports/store.js";
import {
  type Account,
  type Allowance,
  dayOf,
  lowersCap,
  NOTHING_SPENT,
  requirePrice,
  shareUsed,
} from "../../domain/spend/allowance.js";
import type { Agents } from "../agents.js";
import type { Logger } from "../logger.js";
import type { MissionPool } from "../missions/mission-pool.js";
import type { Project } from "../project.js";
import type { TaskIndex } from "../tasks/task-index.js";
import type { TaskPool } from "../tasks/task-pool.js";
import type { WorkQueue } from "../work-queue.js";
import type { Writer } from "../writer.js";
import type { Spend } from "./spend.js";

type Deps = {
  project: Project;
  log: Logger;
  writer: Writer;
  work: WorkQueue;
  agents: Agents;
  taskIndex: TaskIndex;
  tasks: TaskPool;
  missions: MissionPool;
  spend: Spend;
  store: Store;
  runs: RunStore;
  launcher: RunControl;
};

const RECORD_ID = "budgets";
const WARNING_SHARE = 0.8;
const MAX_REMEMBERED = 200;

export const budgetsStateSchema = z.object({
  /** A cap that a person set for one day. It holds for as long as the configured one is still `insteadOf`. */
  day: z.object({ id: z.string(), cap: budgetSchema, insteadOf: budgetSchema.optional() }).optional(),
  /** The configured daily cap that live runners were told of. */
  told: budgetSchema.optional(),
  /** The latest caps that were announced as exceeded. */
  exceeded: z.array(z.string()).default([]),
});

/** A task, or with neither id a call that belongs to none. */
export type Spender = { id?: string; missionId?: string };

/** The caps, and what has been spent against each. */
export class Budgets {
  readonly #deps: Deps;
  #state: z.infer<typeof budgetsStateSchema> = { exceeded: [] };

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  async load(): Promise<void> {
    const stored = await this.#deps.store.get("meta", RECORD_ID);
    this.#state = budgetsStateSchema.safeParse(stored?.value).data ?? this.#state;
  }

  /** Pauses the runners that an earlier supervisor started under another daily cap. They resume under this one. */
  async takeOver(): Promise<void> {
    const { project, runs, launcher } = this.#deps;
    const { budget } = project.config.settings;
    if (isDeepStrictEqual(this.#state.told, budget)) return;
    const runIds: string[] = [];
    for (const runId of budget ? await runs.list() : []) {
      if ((await runs.read(runId))?.runner) runIds.push(runId);
    }
    await Promise.all(runIds.map((runId) => launcher.stop(runId)));
    this.#save({ told: budget });
  }

  /** Whether a caller with this allowance could spend past a cap as it is now. */
  wasCutSince(spender: Spender, allowance: Allowance | undefined): boolean {
    const capOf = (scope: string) => allowance?.accounts.find((account) => account.scope === scope)?.cap ?? {};
    return this.accountsOf(spender).some(({ scope, cap }) => lowersCap(capOf(scope), cap));
  }

  /** The capped accounts of unfinished work that it draws on, the narrowest first. */
  accountsOf({ id, missionId }: Spender): Account[] {
    const { taskIndex, missions } = this.#deps;
    const task = id === undefined ? undefined : taskIndex.record(id)?.snapshot.context;
    const missionCap = missions.capOf(missionId);
    const accounts: (Account | "" | undefined)[] = [
      task?.spec.budget && {
        scope: "task",
        id: task.spec.id,
        cap: task.spec.budget,
        spent: task.spent ?? NOTHING_SPENT,
      },
      missionId &&
        missionCap && { scope: "mission", id: missionId, cap: missionCap, spent: missions.spentBy(missionId) },
      this.today(),
    ];
    return accounts.filter((account): account is Account => Boolean(account && Object.keys(account.cap).length > 0));
  }

  /** Its `cap` is empty if there is none. */
  today(): Account {
    const id = dayOf(Date.now());
    const { budget } = this.#deps.project.config.settings;
    const { day } = this.#state;
    const isSet = day?.id === id && isDeepStrictEqual(day.insteadOf, budget);
    return { scope: "day", id, cap: isSet ? day.cap : (budget ?? {}), spent: this.#deps.spend.spentOn(id) };
  }

  /** The account that admits no further call, if there is one. */
  exhausted(spender: Spender): Account | undefined {
    return this.accountsOf(spender).find((account) => shareUsed(account) >= 1);
  }

  allowance(spender: Spender): Allowance {
    const { spend, project } = this.#deps;
    return { accounts: this.accountsOf(spender), cursor: spend.cursor, dailyCap: project.config.settings.budget };
  }

  /** For a task or a mission that is unfinished, or for today. An empty cap lifts a task's or a mission's. */
  setCap({ scope, id }: Pick<Account, "scope" | "id">, cap: Budget): void {
    const { taskIndex, tasks, missions, project } = this.#deps;
    const record = taskIndex.record(id);
    const budget = Object.keys(cap).length > 0 ? cap : undefined;
    if (scope === "day") this.#save({ day: { id: dayOf(Date.now()), cap, insteadOf: project.config.settings.budget } });
    else if (scope === "mission") missions.amend(id, { budget });
    else if (record) tasks.send(record, { type: "CAP", budget });
  }

  /** A runner knows only the caps that it started with. It stops by itself at one that was raised, but not at one that was cut. */
  changeCap(account: Pick<Account, "scope" | "id" | "cap">, cap: Budget): void {
    const { taskIndex, writer, launcher, work, log } = this.#deps;
    this.setCap(account, cap);
    for (const { snapshot } of lowersCap(account.cap, cap) ? taskIndex.inProgress() : []) {
      const { spec, run } = snapshot.context;
      if (run?.pid === undefined || (account.scope !== "day" && ![spec.id, spec.missionId].includes(account.id)))
        continue;
      const paused = writer.settled().then(() => launcher.stop(run.id));
      work.track(paused).catch((error) => log.once("Pausing a runner for its new cap", error));
    }
  }

  /** Books the ledger's new entries. Call it under the mutex. */
  collectSpend(): Promise<void> {
    return this.#deps.spend.collect((specs, book) => this.#announcingChanges([{}, ...specs], book));
  }

  /** Announces each account of these spenders that `book` takes past its warning or its cap. */
  #announcingChanges(spenders: Spender[], book: () => void): void {
    const look = () =>
      new Map(spenders.flatMap((one) => this.accountsOf(one)).map((account) => [keyOf(account), account]));
    const before = look();
    book();
    for (const [key, account] of look()) {
      const [was, is] = [shareUsed(before.get(key) ?? account), shareUsed(account)];
      if (was < WARNING_SHARE && is >= WARNING_SHARE) this.#deps.writer.emit({ type: "budget:warning", data: account });
      if (was < 1 && is >= 1) this.announceExceeded(account);
    }
  }

  /** Once for each cap, be it reached by spending or set below what was spent. */
  announceExceeded(account: Account): void {
    const { exceeded } = this.#state;
    if (exceeded.includes(keyOf(account))) return;
    this.#save({ exceeded: [...exceeded, keyOf(account)].slice(-MAX_REMEMBERED) });
    this.#deps.writer.emit({ type: "budget:exceeded", data: account });
  }

  /**
   * Throws if one of the caps could never stop these models and agents, or the orchestrator's own model. Returns a warning
   * for each whose calls a cap counts only in part.
   */
  async checkCaps(caps: (Budget | undefined)[], users: (string | Agent)[]): Promise<string[]> {
    const { orchestratorModel } = this.#deps.project.config.settings;
    const isCapped = caps.some((cap) => cap?.usd !== undefined || cap?.tokens !== undefined);
    const programs = users.flatMap((user) => (isCapped && typeof user !== "string" && user.acp ? user.name : []));
    const warnings = [...new Set(programs)].map(
      (name) =>
        `A budget cannot be enforced for "${name}", an ACP agent: only what its program reports is counted, once it is spent. Limit it with maxTurns and a time limit.`,
    );
    const models = users.map((user) => (typeof user === "string" ? user : user.model));
    if (caps.every((cap) => cap?.usd === undefined)) return warnings;
    for (const ref of new Set([...models, orchestratorModel])) {
      // A model that cannot be used at all is reported where it is needed.
      const model = ref && (await this.#deps.agents.model(ref).catch(() => undefined));
      if (!model || model.spec.cost) continue;
      requirePrice(model.spec, caps);
      warnings.push(`${ref} has no known price, so only the cap on tokens can stop it.`);
    }
    return warnings;
  }

  /** The same, for the caps that this spender is under now. */
  async checkCapsOf(spender: Spender, user: string | Agent): Promise<void> {
    const caps = this.accountsOf(spender).map(({ cap }) => cap);
    for (const warning of await this.checkCaps(caps, [user])) this.#deps.log.warnOnce(warning);
  }

  #save(change: Partial<z.infer<typeof budgetsStateSchema>>): void {
    this.#state = { ...this.#state, ...change };
    this.#deps.writer.put({ collection: "meta", record: { id: RECORD_ID, status: "current", value: this.#state } });
  }
}

function keyOf({ id, cap }: Account): string {
  return `${id} ${cap.usd} ${cap.tokens}`;
}
