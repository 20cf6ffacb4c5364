// Judges each move of a task by what it has itself seen happen, not by the machine's own account.
import { expect } from "vitest";
import type { AnyEventObject } from "xstate";
import type { NewEvent } from "../../../src/domain/events/events.js";
import { isVerified } from "../../../src/domain/review/outcome.js";
import type { Trial } from "../../../src/domain/review/proof.js";
import type { Flag } from "../../../src/domain/review/work.js";
import { MAX_CRASHES } from "../../../src/domain/tasks/crashes.js";
import { isPaused } from "../../../src/domain/tasks/queries.js";
import {
  hasEnded,
  holdsSlot,
  type TaskContext,
  type TaskStatus,
  taskRecordSchema,
} from "../../../src/domain/tasks/task.js";
import { type Driver, type Outcome, stored } from "../walk.js";
import { STATUS_CHANGES } from "./moves.js";

/** A review without a proof, as a release before proofs stored it, counts as one that failed before. */
const NO_PROOF = [false, true];
const COMMITTING = "review.landing.committing";

interface Moment {
  state: string;
  status: TaskStatus;
  task: TaskContext;
}

interface Seen extends Moment, Pick<Outcome, "set" | "emits" | "taken"> {
  before: Moment;
  /** The move. Its fields are those of an event, or of an effect's end. */
  move: Omit<AnyEventObject, "type">;
  /** The approval that the move decided, and how. */
  decided?: NonNullable<TaskContext["approval"]> & { verdict: string };
  plansRun: boolean;
}

export function taskWitness(driver: Driver, limitsMet: Set<string>) {
  let before: Moment = { state: "pending.waiting", status: "pending", task: stored(driver).context };
  const watchers = [
    statuses,
    leftovers,
    steering,
    doneIsEarned(),
    startIsAllowed(),
    counters(limitsMet),
    messagesAreUnique(),
    flagsAreSettled(),
    landingIsEarned(),
  ];

  return (move: Seen["move"], outcome: Outcome) => {
    const status = outcome.state.split(".")[0] as TaskStatus;
    const record = taskRecordSchema.parse({ id: "t", status, createdAt: 0, history: [], snapshot: stored(driver) });
    const task = record.snapshot.context;
    const { approval } = before.task;
    const isDecided = approval && task.decisions.length > before.task.decisions.length;
    const decided = isDecided ? { ...approval, verdict: move.decision.verdict } : undefined;
    const plansRun = task.counters.run > before.task.counters.run;
    for (const watch of watchers) watch({ ...outcome, status, task, before, move, decided, plansRun });
    if (!holdsSlot(status)) expect(task.run).toBeUndefined();
    if (!holdsSlot(status) && status !== "pending") expect(driver.running()).toEqual([]);
    before = { state: outcome.state, status, task };
  };
}

function statuses({ before, move, state, status, task, set, emits }: Seen) {
  if (status !== before.status) expect(STATUS_CHANGES[before.status]).toContain(status);
  if (before.status === "done" && move.type !== "SPENT" && move.type !== "CAP") expect(set).toEqual({});
  const wasDecided = ["cancelled", "rejected"].includes(before.task.lastFailure?.code ?? "");
  if (
    before.status === "failed" &&
    move.type !== "TAKE_OVER" &&
    (move.type !== "RETRY" || (move.forDependant && wasDecided))
  ) {
    expect([status, task.lastFailure]).toEqual(["failed", before.task.lastFailure]);
  }
  if (move.type === "FAIL" && !hasEnded(before.status) && before.state !== COMMITTING) {
    expect([status, task.lastFailure?.code]).toEqual(["failed", move.failure.code]);
  }
  const isStale =
    (move.runId && move.runId !== before.task.run?.id) ||
    (move.decision && move.decision.approvalId !== before.task.approval?.id);
  if (isStale) expect([state, set, emits]).toEqual([before.state, {}, []]);
}

/** What belongs to one wait does not outlast it. */
function leftovers({ before, move, state, status, task }: Seen) {
  expect(task.approval !== undefined).toBe(status === "awaiting_approval");
  if (task.approval) expect(state.split(".")[1]).toBe(task.approval.kind);
  if (!state.startsWith("review.landing")) expect(task.mergeFailures).toBeUndefined();
  if (status === "failed") return;
  expect(task.resolution !== undefined).toBe(state === "pending.resolved");
  if (state.includes(".resuming.")) expect(task.run).toBeUndefined();
  if (before.status === "failed" && move.type === "RETRY" && !move.forDependant) {
    expect([task.escalation, task.resolutions, task.spec.assignTo]).toEqual([undefined, undefined, "dev"]);
  }
}

/** No agent has a task that a person holds, a pause costs it nothing, and a person's work stays in its checkout. */
function steering({ before, move, state, status, task }: Seen) {
  expect(task.takeover === "held").toBe(state === "pending.takenOver");
  if (hasEnded(status)) expect(task.pause).toBeUndefined();
  if (move.type === "PAUSE" && !hasEnded(status)) {
    const kept = ({ sessionId, retries, fixAttempts, checks, inbox }: TaskContext) => [
      sessionId,
      retries,
      fixAttempts,
      checks,
      inbox,
    ];
    expect([isPaused(task), kept(task)]).toEqual([true, kept(before.task)]);
    expect(["execution.starting", "execution.working"]).not.toContain(state);
  }
  if (before.task.keepsWork && task.takeover && move.type !== "CHECKOUT_CHANGED") expect(task.keepsWork).toBe(true);
}

/** Checks, verdicts, hooks and gates count only for the work of the latest run. After edits by hand, only gates do. */
function doneIsEarned() {
  const fresh = () => ({
    checks: [] as boolean[],
    scores: [] as number[],
    gates: [] as unknown[],
    vouched: false,
    vetoed: false,
    trials: [] as (boolean | null)[],
    verdict: undefined as string | undefined,
  });
  let work = fresh();
  return ({ before, move, state, status, task, decided, taken }: Seen) => {
    const corrects = (task.corrections?.length ?? 0) > (before.task.corrections?.length ?? 0);
    if (move.effect === "runCheck") work.checks.push(move.output.passed);
    if (corrects || (move.type === "OVER_BUDGET" && before.state === "review.correcting")) work.checks.pop();
    if (move.type === "JUDGED" && taken.length > 0) work.scores.push(move.judgement[0].score);
    if (move.effect === "runTrial") work.trials.push(move.output.passed);
    if (move.effect === "audit") work.verdict = move.output?.verdict ?? "none";
    if (decided?.verdict === "approved" && decided.kind === "audit") work.verdict = "vouched";
    if (move.effect === "diff") work.trials = move.output.proof?.trials.map(({ passed }: Trial) => passed) ?? NO_PROOF;
    if (move.effect === "runHooks" && move.output.veto) work.vetoed = true;
    if (decided?.verdict === "approved" && decided.kind === "review") work.vouched = true;
    if (decided?.verdict === "approved" && decided.kind === "completion") work.gates.push(decided.gate?.name);
    if (task.run || task.takeover === "held") work = fresh();
    if (move.type === "CHECKOUT_CHANGED" && state === "review.diffing") work = { ...fresh(), gates: work.gates };
    if (status !== "done" && !state.startsWith("review.landing")) return;

    const { expectations, requireApproval } = task.spec;
    const plain = expectations.filter(({ type }) => type !== "llm_review");
    expect([work.checks, work.vetoed]).toEqual([plain.map(() => true), false]);
    if (plain.length < expectations.length && !work.vouched) {
      expect(work.scores.length).toBeGreaterThan(0);
      expect(work.scores.filter((score) => score >= 3).length * 2).toBeGreaterThanOrEqual(work.scores.length);
    }
    expect(["complete", "vouched", "none", undefined]).toContain(work.verdict);
    const failedBefore = work.trials[0] === false && work.trials[1] === true;
    const isProven = work.verdict === "complete" || (work.verdict !== "vouched" && failedBefore);
    expect(isVerified(task)).toBe(expectations.length > 0 && !work.vouched && isProven);
    const due = task.limits.gates?.filter((gate) => gate.before === "complete").map(({ name }) => name) ?? [];
    for (const name of requireApproval ? [...due, undefined] : due) expect(work.gates).toContain(name);
  };
}

/** The latest run's work is diffed, and a person has seen each flag on it, before it lands or is done. */
function flagsAreSettled() {
  let flags: string[] | undefined;
  let accepted: string[] = [];
  let restores = 0;
  /** Its tests were rewritten, and neither a run that passed nor the audit has spoken for that. */
  let isInDoubt = false;
  return ({ before, move, state, status, task, decided, emits }: Seen) => {
    if (move.effect === "diff") flags = move.output.flags?.map(({ fingerprint }: Flag) => fingerprint);
    if (move.effect === "diff") isInDoubt = move.output.proof?.doubts !== undefined;
    if (move.effect === "runTrial" && before.state === "review.checkingOldTests" && move.output.passed)
      isInDoubt = false;
    if (move.effect === "audit" && move.output?.testChangesIntended) isInDoubt = false;
    if (decided?.verdict === "approved" && ["flagged", "audit"].includes(decided.kind))
      accepted.push(...(before.task.changes?.flags.map(({ fingerprint }) => fingerprint) ?? []));
    if (task.run || task.takeover === "held") flags = undefined;
    if (task.sessionId === undefined || decided?.verdict === "revised") restores = 0;
    if (task.sessionId === undefined && task.spec.isolated && !task.keepsWork) {
      accepted = [];
      expect([task.changes, task.merge, task.mergeRounds, task.acceptedFlags].filter(Boolean)).toEqual([]);
    }
    if (before.task.overlapped) expect(task.overlapped).toBe(true);
    if ((emits as NewEvent[]).some(({ type, data }) => type === "assessment:flagged" && data.action === "restore")) {
      expect([++restores, task.overlapped, task.spec.sideEffects ?? false]).toEqual([1, undefined, false]);
    }
    if (status !== "done" && !state.startsWith("review.landing")) return;
    expect(flags?.filter((fingerprint) => !accepted.includes(fingerprint))).toEqual([]);
    if (isInDoubt) expect(accepted.length).toBeGreaterThan(0);
  };
}

/** The branch moves only to a merge that was just checked, and never for a task that has failed since. */
function landingIsEarned() {
  let stage: "none" | "merged" | "checked" | "landed" = "none";
  return ({ before, move, state, status, task }: Seen) => {
    if (move.type === "COMMIT" && state !== before.state) {
      expect([before.state, task.spec.sideEffects, task.landsAlone]).toEqual([
        expect.stringMatching(/landing\.(queued|checkingBatch)$/),
        undefined,
        undefined,
      ]);
      stage = "checked";
    }
    if (move.effect === "merge") stage = move.output.conflicts?.length === 0 ? "merged" : "none";
    const isChecked = move.effect === "checkMerge" || move.effect === "checkTip";
    if (isChecked && stage === "merged" && move.output.length === 0) stage = "checked";
    if (move.effect === "land") stage = stage === "checked" && move.output?.branch ? "landed" : "none";
    if (status !== "review" && status !== "done" && stage !== "landed") stage = "none";
    if (state === COMMITTING) expect([stage, task.inbox]).toEqual(["checked", []]);
    const hasLanded = status === "done" && task.spec.isolated === true;
    expect([stage === "landed", task.landing !== undefined]).toEqual([hasLanded, hasLanded]);
  };
}

/** A start needs its gates, for the description as it stands. After a failure, side effects need a person. */
function startIsAllowed() {
  let gates: unknown[] = [];
  let hasFailed = false;
  return ({ before, move, state, status, task, decided, plansRun, taken }: Seen) => {
    if (task.rewrites?.length !== before.task.rewrites?.length) gates = [];
    if (decided?.verdict === "approved" && decided.kind === "start") gates.push(decided.gate?.name);
    if (plansRun && before.status === "pending") {
      for (const gate of task.limits.gates ?? []) if (gate.before === "start") expect(gates).toContain(gate.name);
    }

    const crashed = taken.some((name) => name.startsWith("task.execution.crashed")) && before.task.run?.pid;
    if (crashed || state.endsWith("Failed") || (status === "failed" && task.counters.run > 0)) hasFailed = true;
    const isLetRun = decided && decided.verdict !== "rejected" && ["side_effects", "escalation"].includes(decided.kind);
    if (isLetRun || (before.status === "failed" && move.type === "RETRY" && !move.forDependant)) hasFailed = false;
    if (move.type === "HAND_BACK" && before.task.takeover === "held") hasFailed = false;
    if (plansRun && task.spec.sideEffects) expect(hasFailed).toBe(false);
  };
}

/** A lowered limit may leave a counter above it, but none rises past the limit in force. */
function counters(limitsMet: Set<string>) {
  return ({ before, task }: Seen) => {
    const { maxRetries: retries, maxFixAttempts: fixAttempts, maxQuestionRounds: questionRounds } = task.limits;
    const most = { retries, fixAttempts, questionRounds, crashes: MAX_CRASHES, resolutions: 2 };
    for (const counter of Object.keys(most) as (keyof typeof most)[]) {
      const count = task[counter] ?? 0;
      expect(count, counter).toBeGreaterThanOrEqual(0);
      if (count <= (before.task[counter] ?? 0)) continue;
      expect(count, counter).toBeLessThanOrEqual(most[counter]);
      if (count === most[counter]) limitsMet.add(counter);
    }
    const steps = task.escalation?.steps ?? 0;
    if (steps > (before.task.escalation?.steps ?? 0)) expect(task.limits.escalation?.[steps - 1]).toBeDefined();
  };
}

function messagesAreUnique() {
  const seen = new Set<string>();
  const waiting = ({ heldBack = [], inbox }: TaskContext) => [...heldBack, ...inbox].map(({ id }) => id);
  return ({ before, task }: Seen) => {
    const [ids, earlier] = [waiting(task), waiting(before.task)];
    const added = ids.filter((id) => !earlier.includes(id));
    expect([ids, added.filter((id) => seen.has(id))]).toEqual([[...new Set(ids)], []]);
    for (const id of added) seen.add(id);
  };
}
