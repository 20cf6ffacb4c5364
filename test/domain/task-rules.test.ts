import { describe, expect, test } from "vitest";
import { expiresAt, nextGate, revisionRefusal } from "../../src/domain/approvals/gates.js";
import type { ApprovalGate } from "../../src/domain/config/policy.js";
import { lastChecked, nextCheck, scoreOf } from "../../src/domain/review/assessment.js";
import { isVerified } from "../../src/domain/review/outcome.js";
import { blockedFailure, isFinal } from "../../src/domain/tasks/deadlock.js";
import { currentEscalation, nextEscalation } from "../../src/domain/tasks/escalation.js";
import { failureCodeSchema, newTaskContext, type TaskContext, type TaskRecord } from "../../src/domain/tasks/task.js";
import * as m from "../machines/task/moves.js";

const task = (more: Partial<TaskContext> = {}, spec: object = {}): TaskContext => ({
  ...newTaskContext(m.specWith(spec).spec),
  ...more,
});

describe("assessment", () => {
  const judged = { expectations: [m.llmReview, m.correctableCommand] };

  test("judges come last, and only for work that has passed so far", () => {
    const next = [[], [m.pass], [m.fail], [m.pass, m.pass]].map((checks) => nextCheck(task({ checks }, judged))?.type);
    expect(next).toEqual(["test", "llm_review", undefined, undefined]);
    expect(lastChecked(task({ checks: [m.pass] }, judged))).toBe(1);
  });

  test("work is verified only when every check has passed on its own", () => {
    const results = [[m.pass, m.pass], [m.pass], [m.pass, m.fail], [m.pass, { ...m.pass, vouchedBy: "ada" }]];
    expect(results.map((checks) => isVerified(task({ checks }, judged)))).toEqual([true, false, false, false]);
    expect(isVerified(task({}, { expectations: [] }))).toBe(false);
  });

  test("its score is the mean of the checks that have one", () => {
    expect(scoreOf(task({ checks: [m.pass, { ...m.pass, score: 4 }, { ...m.pass, score: 5 }] }))).toBe(4.5);
    expect(scoreOf(task({ checks: [m.pass] }))).toBeUndefined();
  });
});

describe("approval gates", () => {
  const waiting = (gate: ApprovalGate) => ({ id: "t-a1", kind: "completion", reason: "", gate }) as const;

  test("automatic gates come first, and each is passed once", () => {
    const limits = { ...m.limits, gates: [m.endGate, m.startGate, m.autoGate] };
    const passed = [[], ["start:Rule"], ["start:Rule", "start:Plan"]];
    expect(passed.map((passedGates) => nextGate(task({ limits, passedGates }), "start")?.name)).toEqual([
      "Rule",
      "Plan",
      undefined,
    ]);
  });

  test("a gate applies only where its conditions hold", () => {
    const gate: ApprovalGate = { ...m.endGate, when: [{ field: "files", op: "startsWith", value: "db/" }] };
    const limits = { ...m.limits, gates: [gate] };
    expect(nextGate(task({ limits, filesCreated: ["a.ts"], filesEdited: ["db/a.sql"] }), "complete")).toBe(gate);
    expect(nextGate(task({ limits, filesCreated: ["a.ts"] }), "complete")).toBeUndefined();
  });

  test("a gate that cannot tell whether the cost selects a task leaves it to a person", () => {
    const dear = { field: "usage.usd", op: "gt", value: 5 } as const;
    const [always, never] = [true, false].map((value) => ({ field: "title", op: "exists", value }) as const);
    const decider = (usd: number | null, terms: Partial<ApprovalGate>) => {
      const limits = { ...m.limits, gates: [{ ...m.endGate, ...terms }] };
      const gate = nextGate(task({ limits, usage: { tokens: 9, usd } }), "complete");
      return gate && (gate.require ? "rule" : "person");
    };
    expect([5, 6, null].map((usd) => decider(usd, { when: [dear] }))).toEqual([undefined, "person", "person"]);
    expect(decider(null, { when: [dear, never] })).toBeUndefined();
    expect(decider(null, { when: [dear, { field: "usage.usd", op: "exists" }] })).toBeUndefined();
    expect([6, null].map((usd) => decider(usd, { when: [dear], require: [never] }))).toEqual(["rule", "person"]);
    expect(decider(null, { when: [dear], require: [always] })).toBe("rule");
  });

  test("revisions are counted by gate", () => {
    const approval = waiting({ ...m.endGate, maxRevisions: 2 });
    const refusal = (...gates: string[]) =>
      revisionRefusal(
        task({ approval, decisions: gates.map((gate) => ({ ...m.decision("completion", "revised"), gate })) }),
      );
    expect(refusal("Ship", "Legal")).toBeUndefined();
    expect(refusal("Ship", "Ship")).toBe('The gate "Ship" allows 2 revisions, and they are used up.');
  });

  test("a timeout counts from the request, also when one gate follows another", () => {
    const approval = waiting({ ...m.endGate, timeout: 1000 });
    const earlier = { ...m.decision("completion", "approved"), at: new Date(9000).toISOString() };
    const record = (context: TaskContext) =>
      ({ createdAt: 1, history: [{ status: "awaiting_approval", at: 5000 }], snapshot: { context } }) as TaskRecord;
    const contexts = [
      task({ approval }),
      task({ approval, decisions: [earlier] }),
      task({ approval: waiting(m.endGate) }),
    ];
    expect(contexts.map(record).map(expiresAt)).toEqual([6000, 10_000, undefined]);
  });
});

describe("deadlocks", () => {
  test("only failures of the work itself, without side effects, are open to resolution", () => {
    expect(failureCodeSchema.options.filter((code) => !isFinal(m.blocker(code)))).toEqual([
      "checks_failed",
      "timeout",
      "max_turns",
      "stuck",
    ]);
    expect([isFinal({ ...m.blocker(), sideEffects: true }), isFinal({ id: "d", title: "Lexer" })]).toEqual([
      true,
      true,
    ]);
  });

  test("the cause that cannot be resolved is named, however far down it flows", () => {
    const failure = blockedFailure([m.blocker(), m.blocker("rejected")]);
    expect(failure).toEqual({ code: "dependency_failed", message: '"Lexer" was rejected: Why.' });
    expect(blockedFailure([{ id: "e", title: "Parser", failure }])).toEqual(failure);
  });
});

describe("escalation", () => {
  const limits = { ...m.limits, escalation: [m.rewrite, m.fallback] };
  const taken = (steps: number) => task({ limits, lastFailure: m.stuck, escalation: { steps, firstAgent: "dev" } });

  test("each step is taken once, in order", () => {
    expect([task({ limits, lastFailure: m.stuck }), taken(1), taken(2), taken(5)].map(nextEscalation)).toEqual([
      0, 1, -1, -1,
    ]);
    expect([task({ limits }), taken(2)].map(currentEscalation)).toEqual([undefined, m.fallback]);
  });

  test("an outage skips a rewrite, and a veto skips everything", () => {
    const next = (code: "provider_error" | "vetoed") =>
      nextEscalation(task({ limits, lastFailure: { code, message: "", retryable: false } }));
    expect([next("provider_error"), next("vetoed")]).toEqual([1, -1]);
  });
});
