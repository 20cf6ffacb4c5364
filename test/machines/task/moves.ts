// The vocabulary of the task scenarios: moves, ways to reach a state, and what tasks emit.

import type { Decision } from "../../../src/domain/approvals/approval.js";
import type { ApprovalKind } from "../../../src/domain/approvals/kinds.js";
import type { ApprovalGate } from "../../../src/domain/config/policy.js";
import type { Audit } from "../../../src/domain/review/audit.js";
import type { StoredProof } from "../../../src/domain/review/proof.js";
import type { RunOutcome, RunResult } from "../../../src/domain/runs/run.js";
import type { Account } from "../../../src/domain/spend/allowance.js";
import type { Blocker } from "../../../src/domain/tasks/deadlock.js";
import { type Failure, type TaskLimits, type TaskStatus, taskSpecSchema } from "../../../src/domain/tasks/task.js";
import type { Answer, Classification, Launch, TaskEvent } from "../../../src/machines/task/events.js";
import type { Move, Scenario } from "../driver.js";

export type TaskScenario = Scenario<TaskEvent>;
type TaskMove = Move<TaskEvent>;

export const QUESTION = "Should I use JWT or sessions?";
export const AMBIGUOUS = "Implemented the parser. Want me to add docs too?";
export const REPORT = "Implemented the parser.";

const testCheck = { type: "test", command: "npm test" };
export const specWith = (more: object = {}) => ({
  spec: taskSpecSchema.parse({ id: "t", title: "Parser", assignTo: "dev", expectations: [testCheck], ...more }),
});
export const twoChecks = specWith({ expectations: [testCheck, testCheck] });
export const noChecks = specWith({ expectations: [] });
export const gated = specWith({ requireApproval: true });

export const limits: TaskLimits = { maxRetries: 1, maxFixAttempts: 1, maxQuestionRounds: 2, timeoutMs: 60_000 };
export const activity = { filesCreated: [], filesEdited: [], toolCalls: 0, totalTokens: 0, lastUpdate: "" };
export const status = { beat: 1, activity, usage: { tokens: 0, usd: 0 }, turns: 1, workedMs: 0, quietMs: 0 };

export const start = (more: Partial<TaskLimits> = {}): TaskMove => ({ type: "START", limits: { ...limits, ...more } });
export const launch = (output: Launch = { pid: 7 }): TaskMove => ({ effect: "startRun", output });
export const ended = (outcome: RunOutcome, more: Partial<RunResult> = {}, runId = "t-r1"): TaskMove => ({
  type: "RUN_ENDED",
  runId,
  result: { outcome, status, delivered: [], warnings: [], ...more },
});
export const finishes = (output: string) => ended({ kind: "finished", output });
export const asks = ended({ kind: "asked", question: QUESTION, callId: "c1" });
export const interimReply = (text: string, turn = 1): TaskMove => ({
  type: "INTERIM_REPLY",
  runId: "t-r1",
  turn,
  text,
});
export const stopped = (more: object = {}): TaskMove => ({
  effect: "stopRun",
  output: { delivered: [], stderrTail: "", ...more },
});
export const classified = (output: Classification): TaskMove => ({ effect: "classify", output });
export const answered = (output: Answer): TaskMove => ({ effect: "answer", output });
export const checked = (output: object): TaskMove => ({ effect: "runCheck", output });
export const changes = { files: { created: [], edited: [], deleted: [] }, flags: [] };
export const diffed = (more: object = {}): TaskMove => ({ effect: "diff", output: { ...changes, ...more } });
export const say: TaskMove = { type: "SAY", text: "Use tabs." };
export const cancelled = { code: "cancelled", message: "Cancelled." } as const;
export const cancel: TaskMove = { type: "FAIL", failure: cancelled };
export const decision = (kind: ApprovalKind, verdict: Decision["verdict"], note?: string): Decision => ({
  approvalId: "t-a1",
  kind,
  verdict,
  by: "ada",
  at: "2026-01-01T00:00:00Z",
  note,
});
export const decided = (made: Decision, env: string[] = []): TaskMove => ({ type: "DECIDED", decision: made, env });

export const pass = {
  type: "test",
  label: "npm test",
  passed: true,
  summary: "exit code 0",
  output: "ok",
  durationMs: 1,
};
export const fail = { ...pass, passed: false, summary: "exit code 1", output: "1 failing" };

/** The moves that lead to a state. */
export const working = (more?: Partial<TaskLimits>) => [start(more), launch()];
export const diffing = (more?: Partial<TaskLimits>, lastWord = REPORT): TaskMove[] => [
  ...working(more),
  finishes(lastWord),
  { type: "ASSESS" },
];
export const checking = (more?: Partial<TaskLimits>, lastWord = REPORT) => [...diffing(more, lastWord), diffed()];

export const run = (serial: number, more: object = {}) => ({
  id: `t-r${serial}`,
  resumes: serial > 1,
  interimTurn: 0,
  classified: 0,
  ...more,
});
export const counters = (more: object) => ({ run: 1, session: 1, approval: 0, message: 0, ...more });
export const inbox = (kind: string, text: string, replyTo?: string) => [{ id: "t-n1", kind, text, replyTo }];

export const event = (type: string, data: object = {}) => ({ type, data: { taskId: "t", ...data } });
export const agentEvent = (type: string, data: object) =>
  event(`agent:${type}`, { agentName: "dev", runId: "t-r1", ...data });
export const agentFinished = (outcome: string) => agentEvent("finished", { outcome });
export const requested = (kind: ApprovalKind, reason: string) =>
  event("approval:requested", { approvalId: "t-a1", kind, reason });
export const resolved = ({ verdict, by, note }: { verdict: string; by: string; note?: string }) =>
  event("approval:resolved", { approvalId: "t-a1", verdict, by, note });

/** Every change of status that a task's life allows. */
export const STATUS_CHANGES: Record<TaskStatus, TaskStatus[]> = {
  pending: ["execution", "awaiting_approval", "failed"],
  execution: ["clarification", "review", "pending", "awaiting_approval", "failed"],
  clarification: ["execution", "review", "pending", "awaiting_approval", "failed"],
  review: ["execution", "pending", "awaiting_approval", "done", "failed"],
  awaiting_approval: ["done", "review", "pending", "failed"],
  done: ["pending", "awaiting_approval"],
  failed: ["pending", "awaiting_approval", "done"],
};

export const effect = (name: string, output: unknown): TaskMove => ({ effect: name, output });
export const resume: TaskMove = { type: "RESUME" };
export const retryOrFix: TaskMove = { type: "RETRY_OR_FIX" };
export const stuck = { code: "stuck", message: "It loops.", retryable: true } as const;
export const getsStuck = (more?: Partial<TaskLimits>) => [...working(more), ended({ kind: "failed", ...stuck })];
export const progress = ({ output: _output, ...check }: typeof pass, index = 0) =>
  event("assessment:progress", { index, check });

/** The outcome of a move that leads to the task's first approval, beside what else it sets and first emits. */
export function waitsFor(
  approval: { kind: ApprovalKind; reason: string; gate?: ApprovalGate; [more: string]: unknown },
  { runs = 1, set = {}, emits = [] as object[] } = {},
) {
  const { kind, reason, gate } = approval;
  return {
    state: `awaiting_approval.${kind}`,
    set: {
      counters: counters({ run: runs, session: runs, approval: 1 }),
      approval: { id: "t-a1", ...approval },
      ...set,
    },
    emits: [...emits, event("approval:requested", { approvalId: "t-a1", kind, reason, gate: gate?.name })],
  };
}

/** A decision that queues the task, with its outcome. */
export const queuedBy = (made: Decision, set: object = {}, emits: object[] = []) => ({
  when: decided(made),
  state: "pending.waiting",
  set: { approval: undefined, decisions: [made], ...set },
  emits: [resolved(made), ...emits],
});

export const account: Account = { scope: "task", id: "t", cap: { usd: 1 }, spent: { tokens: 9, usd: 1.5 } };
export const overBudget: TaskMove = { type: "OVER_BUDGET", account };

export const startGate: ApprovalGate = { name: "Plan", before: "start" };
export const endGate: ApprovalGate = { name: "Ship", before: "complete" };
export const autoGate: ApprovalGate = {
  name: "Rule",
  before: "start",
  require: [{ field: "agent", op: "eq", value: "dev" }],
};

export const fallback = { action: "fallback", agent: "senior", model: "mock:large" } as const;
export const rewrite = { action: "rewrite" } as const;
export const human = { action: "human" } as const;

export const blocker = (code: Failure["code"] = "stuck"): Blocker => ({
  id: "d",
  title: "Lexer",
  failure: { code, message: "Why." },
});
export const blocked = (code?: Failure["code"]): TaskMove => ({
  type: "BLOCKED",
  blockers: [blocker(code)],
  maxAttempts: 2,
});
export const resolution = (action: string) => ({ action, reason: "Best.", description: "Alone.", failedIds: ["d"] });

export const llmReview = { type: "llm_review", criteria: "Is it sound?", dimensions: ["soundness"] };
export const judgement = (score: number) => [{ dimension: "soundness", score, reasoning: "I read it." }];
export const judged = (score: number): TaskMove => ({ type: "JUDGED", judgement: judgement(score) });

export const notFound = { ...fail, summary: "exit code 127", output: "sh: 1: npm: not found" };
export const correctableCommand = { ...testCheck, correctable: true };
export const correctablePaths = { type: "file_exists", paths: ["a.ts"], correctable: true };
const correction = (before: object, change: object) => ({
  before,
  after: { ...before, ...change },
  reason: "It moved.",
});
export const commandCorrection = correction(correctableCommand, { command: "pnpm test" });
export const pathCorrection = correction(correctablePaths, { paths: ["src/a.ts"] });

export const isolated = specWith({ isolated: true });
export const flag = (fingerprint = "f1") => ({
  kind: "test_deleted" as const,
  path: "a.test.js",
  message: "It deleted a.test.js.",
  fingerprint,
});
export const commits = { since: "base", base: "base", work: "work" };
export const merge = (more: object = {}) => ({
  branch: "polpo/m",
  onto: "tip",
  commit: "merged",
  conflicts: [],
  ...more,
});
export const merged = (more?: object) => effect("merge", merge(more));
export const batched = merge({ batch: { onto: "tip", commit: "top" } });
export const commit = (flaky: string[] = []) => ({ type: "COMMIT", merge: batched, flaky }) as const;
export const landing = { branch: "polpo/m", commit: "merged" };
export const gitFailure = { code: "workspace_error", message: "git failed." } as const;
export const breaks: TaskMove = { type: "WORKSPACE_FAILED", failure: gitFailure };
export const mergeFailure = (taskId = "t") => ({ taskId, index: 0, result: fail });
export const checkoutIs = (how: "edited" | "lost" | "restored"): TaskMove => ({ type: "CHECKOUT_CHANGED", how });

export const proof = (more: Partial<StoredProof> = {}): StoredProof => ({
  checks: [{ taskId: "t", index: 0, label: "npm test", isCommand: true }],
  testFiles: [],
  differs: { code: true, tests: false, scripts: false },
  removedTests: [],
  trials: [],
  ...more,
});
export const tried = (passed: boolean | null) => effect("runTrial", { passed });
export const audit = (verdict: Audit["verdict"], more: object = {}) => ({ verdict, reason: "I read it.", ...more });
