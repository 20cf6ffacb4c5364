// The vocabulary of the task scenarios: moves, ways to reach a state, and what tasks emit.
import type { RunOutcome, RunResult } from "../../../src/domain/run.js";
import { type ApprovalKind, type Decision, type TaskLimits, taskSpecSchema } from "../../../src/domain/task.js";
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
export const remark = (text: string, turn = 1): TaskMove => ({ type: "REMARK", runId: "t-r1", turn, text });
export const stopped = (more: object = {}): TaskMove => ({
  effect: "stopRun",
  output: { delivered: [], lastWords: "", ...more },
});
export const classified = (output: Classification): TaskMove => ({ effect: "classify", output });
export const answered = (output: Answer): TaskMove => ({ effect: "answer", output });
export const checked = (output: object): TaskMove => ({ effect: "runCheck", output });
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
export const checking = (more?: Partial<TaskLimits>, lastWord = REPORT): TaskMove[] => [
  ...working(more),
  finishes(lastWord),
  { type: "ASSESS" },
];

export const run = (serial: number, more: object = {}) => ({
  id: `t-r${serial}`,
  resumes: serial > 1,
  remarkTurn: 0,
  classified: 0,
  ...more,
});
export const serials = (more: object) => ({ run: 1, session: 1, approval: 0, mail: 0, ...more });
export const mail = (kind: string, text: string, replyTo?: string) => [{ id: "t-n1", kind, text, replyTo }];

export const event = (type: string, data: object = {}) => ({ type, data: { taskId: "t", ...data } });
export const agentEvent = (type: string, data: object) =>
  event(`agent:${type}`, { agentName: "dev", runId: "t-r1", ...data });
export const agentFinished = (outcome: string) => agentEvent("finished", { outcome });
export const requested = (kind: ApprovalKind, reason: string) =>
  event("approval:requested", { approvalId: "t-a1", kind, reason });
export const resolved = ({ verdict, by, note }: { verdict: string; by: string; note?: string }) =>
  event("approval:resolved", { approvalId: "t-a1", verdict, by, note });
