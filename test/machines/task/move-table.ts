// What can happen to a task, for random walks. A new event or effect outcome is one more row.
import type { RunOutcome } from "../../../src/domain/run.js";
import type { TaskContext, TaskLimits, Verdict } from "../../../src/domain/task.js";
import type { Move } from "../driver.js";
import type { Pick, Row } from "../walk.js";
import * as moves from "./moves.js";

const { AMBIGUOUS, QUESTION, REPORT, answered, checked, classified, launch, stopped } = moves;

export const taskInputs = [
  moves.specWith(),
  moves.twoChecks,
  moves.noChecks,
  moves.gated,
  moves.specWith({ expectations: [], requireApproval: true }),
];

export function taskMoves(limits: TaskLimits): Row<TaskContext>[] {
  return [
    [10, () => ({ type: "START", limits })],
    [10, () => ({ type: "RESUME" })],
    [10, () => ({ type: "ASSESS" })],
    [10, () => ({ type: "RETRY_OR_FIX" })],
    [3, () => ({ type: "RETRY" })],
    [0.3, () => moves.say],
    [0.2, (_, pick) => ({ type: "SPENT", usage: { tokens: 5, usd: pick(0.5, null) } })],
    [0.1, () => moves.cancel],
    [0.05, () => ({ type: "FAIL", failure: { code: "internal_error", message: "It threw." } })],

    [6, ends({ kind: "finished", output: REPORT })],
    [3, ends({ kind: "finished", output: QUESTION })],
    [4, ends({ kind: "finished", output: AMBIGUOUS })],
    [3, ends({ kind: "asked", question: QUESTION, callId: "c1" })],
    [1, ends({ kind: "paused" })],
    [1, ends({ kind: "failed", code: "stuck", message: "It loops.", retryable: true })],
    [0.5, ends({ kind: "failed", code: "provider_error", message: "HTTP 401", retryable: false })],
    [2, (task, pick) => ({ type: "RUN_LOST", runId: anyRun(task, pick) })],
    [1, (task, pick) => ({ type: "RUN_OVERDUE", runId: anyRun(task, pick), message: "Silent." })],
    [
      4,
      (task, pick) => ({
        type: "REMARK",
        runId: anyRun(task, pick),
        turn: (task.run?.remarkTurn ?? 0) + pick(1, 1, 0),
        text: pick(QUESTION, AMBIGUOUS, REPORT),
      }),
    ],

    [5, decides("approved")],
    [3, decides("revised")],
    [1, decides("rejected")],

    [10, (task) => launch({ pid: 100 + task.serials.run })],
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
    [4, () => checked(moves.fail)],
  ];
}

/** What a world in which all goes well would do next. One of these must fit every state in which a task can rest. */
export function helpfulMoves(task: TaskContext, limits: TaskLimits): Move[] {
  const first: Pick = (...values) => values[0];
  return [
    launch(),
    stopped(),
    classified({ kind: "other" }),
    answered({ answer: "Use JWT." }),
    checked(moves.pass),
    { type: "START", limits },
    { type: "RESUME" },
    { type: "ASSESS" },
    { type: "RETRY_OR_FIX" },
    ends({ kind: "finished", output: REPORT })(task, first),
    decides("approved")(task, first),
  ];
}

function ends(outcome: RunOutcome): Row<TaskContext>[1] {
  return (task, pick) => moves.ended(outcome, { delivered: delivered(task, pick) }, anyRun(task, pick));
}

function decides(verdict: Verdict): Row<TaskContext>[1] {
  return ({ approval, serials }, pick) => {
    const note = verdict === "revised" ? "Use tabs." : pick(undefined, "Use tabs.");
    const approvalId = `t-a${serials.approval - pick(0, 0, 0, 1)}`;
    const decision = { ...moves.decision(approval?.kind ?? "completion", verdict, note), approvalId };
    return moves.decided(decision, pick([], ["TOKEN"]));
  };
}

/** The latest run, whose report is a duplicate once it has ended, or the one before, whose report is stale. */
function anyRun({ serials }: TaskContext, pick: Pick): string {
  return `t-r${serials.run - pick(0, 0, 0, 1)}`;
}

function delivered({ mail }: TaskContext, pick: Pick): string[] {
  return mail.slice(0, pick(mail.length, mail.length, 1, 0)).map(({ id }) => id);
}
