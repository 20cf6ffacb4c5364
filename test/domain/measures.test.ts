import { describe, expect, test } from "vitest";
import { judgeGate, type Standing } from "../../src/domain/missions/quality.js";
import type { Ledger } from "../../src/domain/ports/ledger.js";
import { combine, DEFAULT_DIMENSIONS, dimensionsOf } from "../../src/domain/review/rubric.js";
import { type Account, addSpent, createAdmission, dayOf, shareUsed } from "../../src/domain/spend/allowance.js";
import { stagesReached } from "../../src/domain/tasks/sla.js";
import { awayFromMidnight } from "../support/day.js";

describe("deadlines", () => {
  test.each([
    [undefined, 1799, false, []],
    [undefined, 1800, false, ["warning"]],
    ["warning", 1999, false, []],
    ["warning", 2000, false, ["violated"]],
    [undefined, 2000, false, ["warning", "violated"]],
    ["warning", 2000, true, ["met"]],
    ["warning", 2001, true, ["violated"]],
    ["violated", 3000, true, []],
    ["met", 3000, false, []],
  ] as const)("after %s, at %d, done: %s", (stage, now, isDone, stages) => {
    for (const deadline of [1000, new Date(2000).toISOString()]) {
      expect(stagesReached({ deadline, since: 1000, stage }, now, isDone)).toEqual(stages);
    }
  });
});

describe("scores", () => {
  const scores = (...given: number[]) =>
    DEFAULT_DIMENSIONS.map(({ name }, index) => ({ dimension: name, score: given[index] ?? given[0], reasoning: "" }));

  test("one judge cannot carry the median, and two meet halfway", () => {
    expect(combine(DEFAULT_DIMENSIONS, [scores(5), scores(1), scores(2)]).score).toBe(2);
    expect(combine(DEFAULT_DIMENSIONS, [scores(5), scores(2)]).score).toBe(3.5);
  });

  test("dimensions count by weight, and all threes give exactly 3", () => {
    expect(combine(DEFAULT_DIMENSIONS, [scores(5, 4, 2, 1)]).score).toBe(3.5);
    expect(combine(DEFAULT_DIMENSIONS, [scores(3)]).score).toBe(3);
    expect(
      combine(dimensionsOf({ dimensions: ["correctness", { name: "completeness", weight: 3 }] }), [scores(5, 1)]).score,
    ).toBe(2);
  });
});

describe("quality gates", () => {
  const gate = { name: "Core", afterTasks: ["A"], blocksTasks: ["B"] };
  const standing = (more: Partial<Standing>): Standing => ({ title: "A", isDone: true, isJudged: true, ...more });

  test.each([
    [{}, { isDone: false }, '"A" failed.'],
    [{ requireAllPassed: false }, { isDone: false }, undefined],
    [{ minScore: 4 }, { score: 4 }, undefined],
    [{ minScore: 4 }, { score: 3.9 }, '"A" scored 3.9, below 4.'],
    [{ minScore: 4 }, {}, '"A" has no score.'],
    [{ minScore: 4 }, { isJudged: false }, undefined],
    [{ minScore: 4, requireAllPassed: true }, { isDone: false, score: 5 }, '"A" failed.'],
  ])("%j of a task with %j", (terms, task, reason) => {
    const verdict = reason ? { status: "failed", reason } : { status: "passed" };
    expect(judgeGate({ ...gate, ...terms }, [standing(task)])).toMatchObject(verdict);
  });

  test("a long list of faults is cut", () => {
    expect(judgeGate(gate, Array(7).fill(standing({ isDone: false }))).reason).toBe(
      `${'"A" failed; '.repeat(5)}and 2 more.`,
    );
  });
});

describe("budgets", () => {
  const account: Account = { scope: "task", id: "t", cap: { tokens: 100 }, spent: { tokens: 40, usd: 1 } };
  const entry = (taskId: string, tokens: number) => ({ taskId, tokens, usd: null, at: Date.now() });
  const ledgerOf = (entries: object[]) =>
    ({
      read: async (cursor = "0") => ({ entries: entries.slice(Number(cursor)), cursor: `${entries.length}` }),
    }) as Ledger;

  test("the nearest cap counts, and a cap of nothing is spent", () => {
    expect(
      [{}, { tokens: 100 }, { tokens: 100, usd: 2 }, { usd: 0 }].map((cap) => shareUsed({ ...account, cap })),
    ).toEqual([0, 0.4, 0.5, 1]);
  });

  test("dollars add up exactly, and a call without a price keeps those known", () => {
    const calls = [0.1, null, 0.2].map((usd) => ({ tokens: 1, usd }));
    expect(calls.reduce(addSpent, { tokens: 0, usd: 0 })).toEqual({ tokens: 3, usd: 0.3 });
  });

  test("calls are admitted until the cap, and each entry counts once, to its own account", async () => {
    const entries = [entry("t", 59), entry("other", 500)];
    const admit = createAdmission(ledgerOf(entries), { accounts: [account] });
    await Promise.all([admit(), admit()]);
    entries.push(entry("t", 1));
    await expect(admit()).rejects.toThrow("The task's budget is spent: 100 of 100 tokens.");
  });

  test("a new day starts from nothing, with the usual cap", async () => {
    await awayFromMidnight();
    const entries: object[] = [];
    const raised: Account = { ...account, scope: "day", id: dayOf(0), cap: { tokens: 40 } };
    const admit = createAdmission(ledgerOf(entries), { accounts: [raised], dailyCap: { tokens: 10 } });
    await admit();
    entries.push(entry("t", 10));
    await expect(admit()).rejects.toThrow("The day's budget is spent: 10 of 10 tokens.");
  });
});
