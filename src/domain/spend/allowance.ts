// Budgets as every caller of a model checks them. These schemas use zod/mini because every runner loads them.

import * as z from "zod/mini";
import { PolpoError } from "../../lib/errors.js";
import { createMutex } from "../../lib/mutex.js";
import { iso } from "../../lib/time.js";
import type { ModelSpec } from "../config/model.js";
import type { Ledger } from "../ports/ledger.js";
import type { LedgerEntry } from "./ledger-entry.js";

/** What counts against a cap. Unlike `Usage`, it keeps the dollars that are known when some calls have no price. */
export const spentSchema = z.object({ tokens: z.number(), usd: z.number() });
export type Spent = z.infer<typeof spentSchema>;

export const NOTHING_SPENT: Spent = { tokens: 0, usd: 0 };

export const accountSchema = z.object({
  scope: z.enum(["task", "mission", "day"]),
  /** The task's or the mission's id, or the UTC day. */
  id: z.string(),
  cap: z.object({ usd: z.optional(z.number()), tokens: z.optional(z.number()) }),
  spent: spentSchema,
});
export type Account = z.infer<typeof accountSchema>;

/** The capped accounts that a caller draws on, as they stood at one place in the ledger. */
export const allowanceSchema = z.object({
  accounts: z.array(accountSchema),
  cursor: z.optional(z.string()),
  /** The cap of any later day. Today's may have been raised. */
  dailyCap: z.optional(accountSchema.shape.cap),
});
export type Allowance = z.infer<typeof allowanceSchema>;

export class OverBudget extends Error {
  override readonly name = "OverBudget";
  readonly account: Account;

  constructor(account: Account) {
    super(describeAccount(account));
    this.account = account;
  }
}

/** Throws `invalid_config` for a cap in dollars alone, which could never stop a model with no price. */
export function requirePrice({ ref, provider, id, cost }: ModelSpec, caps: (Account["cap"] | undefined)[]): void {
  if (cost || !caps.some((cap) => cap?.usd !== undefined && cap.tokens === undefined)) return;
  const entry = `{ "id": ${JSON.stringify(id)}, "cost": { "input": 0, "output": 0 } }`;
  throw new PolpoError(
    "invalid_config",
    `${ref} has no known price, so a budget in dollars cannot stop it. Give its cost per million tokens in ` +
      `providers.${provider}.models, as in ${entry} for a free model, or cap "tokens" in that budget.`,
  );
}

/** Which parts of its spending an ACP program reports. */
export type Reports = { usd: boolean; tokens: boolean };

/** Why one of these accounts could never stop such a program, and what would, to follow the program's name. */
export function whyUnstoppable(accounts: Account[], { usd, tokens }: Reports): string | undefined {
  const account = accounts.find(({ cap }) => !(usd && cap.usd !== undefined) && !(tokens && cap.tokens !== undefined));
  const lack = usd ? "all its tokens" : tokens ? "its cost" : "its cost or its tokens";
  const fix = usd || tokens ? ` A cap on "${usd ? "usd" : "tokens"}" in that budget would.` : "";
  return account && `does not report ${lack}, so the ${account.scope}'s budget cannot stop it.${fix}`;
}

/**
 * The check before each call to `model`, or each turn of an ACP program. It follows the ledger itself, so it needs no
 * supervisor. Throws `OverBudget`.
 */
export function createAdmission(ledger: Ledger, allowance: Allowance, model?: ModelSpec): () => Promise<void> {
  let { accounts, cursor } = allowance;
  const singleFile = createMutex();
  async function admit(): Promise<void> {
    if (accounts.length === 0) return;
    if (model)
      requirePrice(
        model,
        accounts.map(({ cap }) => cap),
      );
    const read = await ledger.read(cursor);
    const today = dayOf(Date.now());
    cursor = read.cursor;
    accounts = accounts.map((account) => {
      const isStale = account.scope === "day" && account.id !== today;
      const current = isStale
        ? { ...account, id: today, cap: allowance.dailyCap ?? {}, spent: NOTHING_SPENT }
        : account;
      return {
        ...current,
        spent: read.entries.filter((entry) => isBookedTo(current, entry)).reduce(addSpent, current.spent),
      };
    });
    const spent = accounts.find((account) => shareUsed(account) >= 1);
    if (spent) throw new OverBudget(spent);
  }
  // One at a time, or two callers would each count the same entries.
  return () => singleFile(admit);
}

export function addSpent(sum: Spent, more: { tokens: number; usd: number | null }): Spent {
  return { tokens: sum.tokens + more.tokens, usd: Math.round((sum.usd + (more.usd ?? 0)) * 1e9) / 1e9 };
}

/** Of the cap that is nearest to spent. From 1 on, no call is admitted. */
export function shareUsed({ cap, spent }: Pick<Account, "cap" | "spent">): number {
  const share = (used: number, most: number | undefined) => (most === undefined ? 0 : most === 0 ? 1 : used / most);
  return Math.max(share(spent.usd, cap.usd), share(spent.tokens, cap.tokens));
}

export function dayOf(time: number): string {
  return iso(time).slice(0, 10);
}

export function describeAccount({ scope, cap, spent }: Account): string {
  const dollars = (usd: number) => `$${Number(usd.toFixed(4))}`;
  const figures = [
    cap.usd !== undefined && `${dollars(spent.usd)} of ${dollars(cap.usd)}`,
    cap.tokens !== undefined && `${spent.tokens} of ${cap.tokens} tokens`,
  ];
  return `The ${scope}'s budget is spent: ${figures.filter(Boolean).join(", ")}.`;
}

function isBookedTo({ scope, id }: Account, entry: LedgerEntry): boolean {
  return id === (scope === "task" ? entry.taskId : scope === "mission" ? entry.missionId : dayOf(entry.at));
}

/** Whether `to` allows fewer dollars or fewer tokens than `from`. */
export function lowersCap(from: Account["cap"] = {}, to: Account["cap"] = {}): boolean {
  return (["usd", "tokens"] as const).some((part) => (to[part] ?? Infinity) < (from[part] ?? Infinity));
}
