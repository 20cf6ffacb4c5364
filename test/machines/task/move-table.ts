// What can happen to a task, for random walks. A new event or effect outcome is one more row.

import type { Verdict } from "../../../src/domain/approvals/approval.js";
import type { StoredProof } from "../../../src/domain/review/proof.js";
import type { RunOutcome } from "../../../src/domain/runs/run.js";
import type { TaskContext, TaskLimits } from "../../../src/domain/tasks/task.js";
import type { Move } from "../driver.js";
import { type Driver, isRunning, type Pick, type Row } from "../walk.js";
import * as moves from "./moves.js";

const { AMBIGUOUS, QUESTION, REPORT, answered, checked, classified, launch, stopped } = moves;

const rewritesTests: Partial<StoredProof> = {
  touches: "existing",
  differs: { code: true, tests: true, scripts: false },
  doubts: [{ ...moves.flag("tests"), about: "rewritten" }],
};
const AUDITS = [
  moves.audit("complete"),
  moves.audit("complete", { testChangesIntended: true }),
  moves.audit("gamed"),
  moves.audit("unsure"),
  null,
];

export const taskInputs = [
  moves.specWith(),
  moves.twoChecks,
  moves.noChecks,
  moves.gated,
  moves.specWith({ expectations: [], requireApproval: true }),
  moves.specWith({ sideEffects: true }),
  moves.specWith({ sideEffects: true, expectations: [moves.correctableCommand] }),
  moves.specWith({ expectations: [moves.llmReview, moves.correctablePaths] }),
  moves.specWith({ expectations: [moves.llmReview], requireApproval: true }),
  moves.specWith({ expectations: [moves.correctablePaths] }),
  moves.specWith({ isolated: true, expectations: [moves.correctablePaths] }),
  moves.specWith({ isolated: true, expectations: [] }),
  moves.specWith({ isolated: true, requireApproval: true, sideEffects: true }),
  moves.specWith({ isolated: true, expectations: [moves.llmReview, moves.correctablePaths] }),
];

/** `limits` are the settings as they may stand at any time: each start and each assessment takes one of them. */
export function taskMoves(...limits: TaskLimits[]): Row<TaskContext>[] {
  return [
    [10, (_, pick) => ({ type: "START", limits: pick(...limits) })],
    [10, () => ({ type: "RESUME" })],
    [10, (_, pick) => ({ type: "ASSESS", limits: pick(...limits) })],
    [10, () => ({ type: "RETRY_OR_FIX" })],
    [3, () => ({ type: "RETRY" })],
    [2, () => ({ type: "RETRY", forDependant: "A dependant needs it." })],
    [1.5, () => moves.overBudget],
    [0.05, () => ({ type: "CAP", budget: { usd: 2 } })],
    [0.7, (_, pick) => moves.blocked(pick("stuck", "stuck", "stuck", "cancelled"))],
    [10, (_, pick) => ({ type: "UNBLOCK", blockers: pick([moves.blocker()], [moves.blocker()], []) })],
    [10, (_, pick) => moves.judged(pick(5, 5, 1))],
    [10, () => ({ type: "LAND" })],
    [6, () => ({ type: "LEAD" })],
    [3, (_, pick) => moves.commit(pick([], ["npm test"]))],
    [1, (_, pick) => ({ type: "LAND_ALONE", clashesWith: pick(undefined, "other") })],
    [10, () => moves.effect("checkBatch", undefined)],
    [0.05, () => ({ type: "OVERLAP" })],
    [0.3, () => moves.say],
    [0.2, (_, pick) => ({ type: "SPENT", usage: { tokens: 5, usd: pick(0.5, null) } })],
    [0.1, () => moves.cancel],
    [0.1, (_, pick) => ({ type: "PAUSE", by: pick("task", "mission") })],
    [0.1, (_, pick) => ({ type: "UNPAUSE", at: 5, needsSlot: pick(true, false) })],
    [0.05, (_, pick) => ({ type: "TAKE_OVER", afresh: pick(false, false, true) })],
    [5, (_, pick) => ({ type: "HAND_BACK", text: pick(undefined, "Go on.") })],
    [0.3, () => ({ type: "CHECKPOINT", name: "Look", reason: "It is reached." })],
    [
      0.5,
      (_, pick) => ({
        type: "RETRY",
        ...pick<object>({ keepWork: true }, { model: "mock:large" }, { agent: "dev" }, { text: "Again." }),
      }),
    ],
    [0.05, () => ({ type: "FAIL", failure: { code: "internal_error", message: "It threw." } })],

    [20, ends({ kind: "finished", output: REPORT })],
    [3, ends({ kind: "finished", output: QUESTION })],
    [4, ends({ kind: "finished", output: AMBIGUOUS })],
    [3, ends({ kind: "asked", question: QUESTION, callId: "c1" })],
    [1, ends({ kind: "asked", question: QUESTION, callId: "c1", permission: true })],
    [1, ends({ kind: "gave_up", reason: "It cannot be done." })],
    [1, ends({ kind: "paused" })],
    [1, ends({ kind: "failed", code: "stuck", message: "It loops.", retryable: true })],
    [0.5, ends({ kind: "failed", code: "provider_error", message: "HTTP 401", retryable: false })],
    [2, (task, pick) => ({ type: "RUN_LOST", runId: anyRun(task, pick) })],
    [1, (task, pick) => ({ type: "RUN_OVERDUE", runId: anyRun(task, pick), message: "Silent." })],
    [
      4,
      (task, pick) => ({
        type: "INTERIM_REPLY",
        runId: anyRun(task, pick),
        turn: (task.run?.interimTurn ?? 0) + pick(1, 1, 0),
        text: pick(QUESTION, AMBIGUOUS, REPORT),
      }),
    ],

    [10, decides("approved")],
    [3, decides("revised")],
    [1, decides("rejected")],

    [10, (task) => launch({ pid: 100 + task.counters.run })],
    [2, () => launch({ error: "spawn ENOENT" })],
    [0.3, () => launch({ refused: { code: "provider_error", message: "No key." } })],
    [10, () => stopped()],
    [3, (task, pick) => stopped({ status: moves.status, delivered: delivered(task, pick) })],
    [5, (_, pick) => classified({ kind: "question", question: pick(QUESTION, undefined) })],
    [5, () => classified({ kind: "other" })],
    [3, () => classified({ kind: "unsure", why: "HTTP 500" })],
    [5, () => answered({ answer: "Use JWT." })],
    [4, () => answered({ needsHuman: "Only a person knows." })],
    [6, () => checked(moves.pass)],
    [6, (_, pick) => checked(pick(moves.fail, moves.notFound))],
    [4, () => moves.effect("judge", { trouble: "HTTP 500" })],
    [10, (task, pick) => moves.effect("correct", pick({}, { isSettled: true }, proposal(task), proposal(task)))],
    [
      10,
      (_, pick) => moves.effect("runHooks", pick<object>({}, { requireApproval: true }, { veto: "No.", hook: "lint" })),
    ],
    [10, (_, pick) => moves.effect("resolve", moves.resolution(pick("absorb", "retry", "fail")))],
    [10, (_, pick) => moves.effect("rewrite", pick<object>({ description: "Again." }, { trouble: "HTTP 500" }))],
    [10, (task) => diffed(task)],
    [3, (task, pick) => diffed(task, { flags: [moves.flag(pick("f1", "f2"))] })],
    [4, (task) => diffed(task, { proof: proofFor(task, rewritesTests) })],
    [10, (_, pick) => moves.tried(pick(true, false, false, null))],
    [10, (_, pick) => moves.effect("audit", pick(...AUDITS))],
    [3, (task) => diffed(task, { unresolved: task.merge?.conflicts })],
    [10, (_, pick) => moves.merged({ onto: pick("tip", "base") })],
    [4, () => moves.merged({ conflicts: ["a.js"] })],
    [10, (_, pick) => moves.effect("checkMerge", pick([], [], [moves.mergeFailure()], [moves.mergeFailure("other")]))],
    [10, (task, pick) => moves.effect("checkTip", pick([], task.mergeFailures))],
    [10, () => moves.effect("putBack", [moves.fail])],
    [10, (_, pick) => moves.effect("land", pick(moves.landing, moves.landing, undefined))],
    [0.7, () => moves.breaks],
    [0.7, (_, pick) => moves.checkoutIs(pick("edited", "lost", "restored"))],
  ];
}

export function helpfulMove(driver: Driver, limits: TaskLimits): Move | undefined {
  const snapshot = driver.actor().getSnapshot();
  return helpfulMoves(snapshot.context, limits).find((next) =>
    "type" in next ? snapshot.can(next) : isRunning(driver, next),
  );
}

/** What a world in which all goes well would do next. One of these must fit every state in which a task can rest. */
function helpfulMoves(task: TaskContext, limits: TaskLimits): Move[] {
  const first: Pick = (...values) => values[0];
  return [
    launch(),
    stopped(),
    classified({ kind: "other" }),
    answered({ answer: "Use JWT." }),
    diffed(task),
    checked(moves.pass),
    moves.tried(true),
    moves.effect("audit", moves.audit("complete")),
    { type: "LAND" },
    moves.effect("checkBatch", undefined),
    moves.merged(),
    moves.effect("reopenCheckout", moves.commits),
    moves.effect("checkMerge", []),
    moves.effect("checkTip", []),
    moves.effect("putBack", [moves.fail]),
    moves.effect("land", moves.landing),
    moves.effect("correct", {}),
    moves.effect("runHooks", {}),
    moves.effect("resolve", moves.resolution("absorb")),
    moves.effect("rewrite", { description: "Again." }),
    ...((task.judgements?.length ?? 0) < (task.limits.reviewers ?? 1) ? [moves.judged(5)] : []),
    moves.effect("judge", {}),
    { type: "UNBLOCK", blockers: [] },
    { type: "HAND_BACK" },
    { type: "START", limits },
    { type: "RESUME" },
    { type: "ASSESS" },
    { type: "RETRY_OR_FIX" },
    ends({ kind: "finished", output: REPORT })(task, first),
    decides("approved")(task, first),
  ];
}

function diffed(task: TaskContext, more: object = {}): Move {
  return moves.diffed({ ...(task.spec.isolated && { commits: moves.commits }), proof: proofFor(task), ...more });
}

function proofFor({ spec }: TaskContext, more: Partial<StoredProof> = {}): StoredProof {
  return moves.proof({ ...(spec.expectations.length === 0 && { checks: [] }), ...more });
}

function proposal({ spec }: TaskContext): object {
  return { correction: spec.expectations[0]?.type === "test" ? moves.commandCorrection : moves.pathCorrection };
}

function ends(outcome: RunOutcome): Row<TaskContext>[1] {
  return (task, pick) => moves.ended(outcome, { delivered: delivered(task, pick) }, anyRun(task, pick));
}

function decides(verdict: Verdict): Row<TaskContext>[1] {
  return ({ approval, counters }, pick) => {
    const note = verdict === "revised" ? "Use tabs." : pick(undefined, "Use tabs.");
    const approvalId = `t-a${counters.approval - pick(0, 0, 0, 1)}`;
    const decision = {
      ...moves.decision(approval?.kind ?? "completion", verdict, note),
      approvalId,
      gate: approval?.gate?.name,
    };
    return moves.decided(decision, pick([], ["TOKEN"]));
  };
}

/** The latest run, whose report is a duplicate once it has ended, or the one before, whose report is stale. */
function anyRun({ counters }: TaskContext, pick: Pick): string {
  return `t-r${counters.run - pick(0, 0, 0, 1)}`;
}

function delivered({ inbox }: TaskContext, pick: Pick): string[] {
  return inbox.slice(0, pick(inbox.length, inbox.length, 1, 0)).map(({ id }) => id);
}
