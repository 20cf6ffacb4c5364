import fc from "fast-check";
import { expect, test } from "vitest";
import { emptyTally, type MissionContext, missionRecordSchema } from "../../src/domain/mission.js";
import {
  hasEnded,
  holdsSlot,
  type TaskContext,
  type TaskLimits,
  type TaskStatus,
  taskRecordSchema,
} from "../../src/domain/task.js";
import { missionMachine } from "../../src/machines/mission.js";
import { supervisorMachine } from "../../src/machines/supervisor.js";
import { MAX_CRASHES } from "../../src/machines/task/guards.js";
import { taskMachine } from "../../src/machines/task/machine.js";
import { drive, type Move } from "./driver.js";
import { helpfulMoves, taskInputs, taskMoves } from "./task/move-table.js";
import { limits as usualLimits } from "./task/moves.js";
import { type Driver, drawMove, isRunning, type Outcome, type Row, stored, twins, unreached, walks } from "./walk.js";

const seed = 20_240_607;

const TASK_MOVES: Record<TaskStatus, TaskStatus[]> = {
  pending: ["execution", "awaiting_approval", "failed"],
  execution: ["clarification", "review", "pending", "awaiting_approval", "failed"],
  clarification: ["execution", "review", "awaiting_approval", "failed"],
  review: ["execution", "pending", "awaiting_approval", "done", "failed"],
  awaiting_approval: ["done", "review", "pending", "failed"],
  done: [],
  failed: ["pending"],
};

test("a task keeps its promises under any order of events, restored or not", async () => {
  const reached = new Set<string>();
  const shownToEnd = new Set<string>();
  const limitsMet = new Set<string>();
  const allowance = fc.noBias(fc.nat(2));
  const anyLimits = fc.record({ maxRetries: allowance, maxFixAttempts: allowance, maxQuestionRounds: allowance });
  const anyInput = fc.noBias(fc.constantFrom(...taskInputs));

  const property = fc.asyncProperty(
    anyInput,
    anyLimits,
    walks(taskMoves(usualLimits), 70),
    async (input, some, walk) => {
      const limits = { ...usualLimits, ...some };
      const table = taskMoves(limits);
      const pair = twins(taskMachine, input, reached);
      const check = taskWitness(pair.unbroken, limits, limitsMet);
      const made: Move[] = [];
      let movesWhileDone = 0;
      for (const step of walk.steps) {
        const move = drawMove(pair.unbroken, table, walk.leanings, step);
        const outcome = await pair.move(move, step.restore);
        check(move, outcome);
        made.push(move);
        if (!shownToEnd.has(outcome.state)) {
          const replay = drive(taskMachine, input);
          for (const earlier of made) await replay.move(earlier);
          await helpToEnd(replay, limits);
          shownToEnd.add(outcome.state);
        }
        if (outcome.state === "done" && ++movesWhileDone > 4) break;
      }
      await helpToEnd(pair.unbroken, limits, check);
    },
  );
  await fc.assert(property, { seed, numRuns: 120 });

  expect(unreached(taskMachine, reached)).toEqual([]);
  expect([...limitsMet].sort()).toEqual(["crashes", "fixAttempts", "questionRounds", "retries"]);
});

/** Judges each move by what it has itself seen happen, not by the machine's own account. */
function taskWitness(driver: Driver, limits: TaskLimits, limitsMet: Set<string>) {
  let before = { state: "pending", status: "pending" as TaskStatus, task: stored(driver).context as TaskContext };
  let checksSinceRun: boolean[] = [];
  let isApproved = false;
  const mailSeen = new Set<string>();

  return (move: Move, { state, set, emits }: Outcome) => {
    const status = state.split(".")[0] as TaskStatus;
    const record = taskRecordSchema.parse({ id: "t", status, createdAt: 0, history: [], snapshot: stored(driver) });
    const task = record.snapshot.context;
    const event = "type" in move ? move : undefined;

    if (status !== before.status) expect(TASK_MOVES[before.status]).toContain(status);
    if (before.status === "done") expect(Object.keys(set).filter((key) => key !== "usage")).toEqual([]);
    if (before.status === "failed" && event?.type !== "RETRY") {
      expect([status, task.setback]).toEqual(["failed", before.task.setback]);
    }
    if (event?.type === "FAIL" && !hasEnded(before.status)) {
      expect([status, task.setback?.code]).toEqual(["failed", event.failure.code]);
    }
    const isStale =
      (event?.runId && event.runId !== before.task.run?.id) ||
      (event?.decision && event.decision.approvalId !== before.task.approval?.id);
    if (isStale) expect([state, set, emits]).toEqual([before.state, {}, []]);

    if (!event && move.effect === "runCheck") checksSinceRun.push(move.output.passed);
    if (event?.decision && !isStale) isApproved = event.decision.verdict === "approved";
    if (task.run) [checksSinceRun, isApproved] = [[], false];
    if (status === "done") {
      expect(checksSinceRun).toEqual(task.spec.expectations.map(() => true));
      if (task.spec.requireApproval) expect(isApproved).toBe(true);
    }

    const { maxRetries: retries, maxFixAttempts: fixAttempts, maxQuestionRounds: questionRounds } = limits;
    const most = { retries, fixAttempts, questionRounds, crashes: MAX_CRASHES };
    for (const counter of Object.keys(most) as (keyof typeof most)[]) {
      if (task[counter] < most[counter]) continue;
      expect(task[counter], counter).toBe(most[counter]);
      if (most[counter] > 0) limitsMet.add(counter);
    }

    if (!holdsSlot(status)) expect([task.run, driver.running()]).toEqual([undefined, []]);
    expect(task.approval !== undefined).toBe(status === "awaiting_approval");

    const ids = task.mail.map(({ id }) => id);
    const added = ids.filter((id) => !before.task.mail.some((mail) => mail.id === id));
    expect([ids, added.filter((id) => mailSeen.has(id))]).toEqual([[...new Set(ids)], []]);
    for (const id of added) mailSeen.add(id);
    before = { state, status, task };
  };
}

/** Ends the task without cancelling it, which any state allows and which would prove nothing. */
async function helpToEnd(driver: Driver, limits: TaskLimits, check?: (move: Move, outcome: Outcome) => void) {
  for (let moves = 0; ; moves++) {
    const snapshot = driver.actor().getSnapshot();
    if (snapshot.matches("done") || snapshot.matches("failed")) return;
    const move = helpfulMoves(snapshot.context, limits).find((next) =>
      "type" in next ? snapshot.can(next) : isRunning(driver, next),
    );
    if (!move || moves > 40) throw new Error(`Nothing ends a task in ${JSON.stringify(snapshot.value)}`);
    const outcome = await driver.move(move);
    check?.(move, outcome);
  }
}

const MISSION_MOVES: Record<string, string[]> = {
  draft: ["EXECUTE"],
  active: ["PROGRESS", "RESUME", "ABORT"],
  completed: ["RESUME"],
  failed: ["RESUME"],
  cancelled: ["RESUME"],
};

test("a mission's status follows its tasks under any order of events, restored or not", async () => {
  const reached = new Set<string>();
  const table = ["EXECUTE", "PROGRESS", "ABORT", "RESUME"].map(
    (type): Row<MissionContext> => [
      1,
      (_, pick) => {
        const live = pick("pending", "execution", "clarification", "review", "awaiting_approval");
        const tally = { ...emptyTally(), [live]: pick(0, 2), done: pick(1, 2), failed: pick(0, 1) };
        return { type, tally, waiting: pick([], ["a"]) };
      },
    ],
  );
  const property = fc.asyncProperty(walks(table, 20), async ({ leanings, steps }) => {
    const pair = twins(missionMachine, { id: "m", name: "Auth" }, reached);
    let before = "draft";
    for (const step of steps) {
      const move = drawMove(pair.unbroken, table, leanings, step);
      const type = "type" in move ? move.type : "";
      const { state, set, emits } = await pair.move(move, step.restore);
      const { done, failed, ...live } = missionRecordSchema.shape.snapshot.parse(stored(pair.unbroken)).context.tally;
      missionRecordSchema.shape.status.parse(state);
      if (MISSION_MOVES[before].includes(type)) {
        const byTasks = Object.values(live).some(Boolean) ? "active" : failed > 0 ? "failed" : "completed";
        expect(move).toMatchObject({ tally: { done, failed, ...live } });
        expect(state).toBe(type === "ABORT" ? "cancelled" : byTasks);
        const endings = emits.filter((event) => "type" in event && event.type === "mission:completed");
        const ending = { data: { status: state, allPassed: state === "completed" } };
        expect(endings).toMatchObject(state === "active" ? [] : [ending]);
      } else expect([state, set, emits]).toEqual([before, {}, []]);
      before = state;
    }
  });
  await fc.assert(property, { seed, numRuns: 60 });

  expect(unreached(missionMachine, reached)).toEqual([]);
});

const DUTIES = Object.keys(supervisorMachine.implementations.actors);

// The supervisor's snapshot is never stored, and a restore loses its timer. So a tick is the WAKE that it raises.
test("the supervisor does its duties one at a time and loses no wake-up, restored or not", async () => {
  const reached = new Set<string>();
  const table: Row<unknown>[] = [
    [5, () => ({ type: "SUPERVISE" })],
    [0.2, () => ({ type: "STAND_DOWN" })],
    [0.5, () => ({ type: "WAKE" })],
    [0.5, () => ({ type: "HINT" })],
    [0.5, () => ({ type: "TASK_MOVED", taskId: "t", status: "done" })],
    [0.2, () => ({ type: "xstate.error.actor.t", error: new Error("Broken") })],
    ...DUTIES.map((effect): Row<unknown> => [10, () => ({ effect })]),
  ];
  const property = fc.asyncProperty(walks(table, 50), async ({ leanings, steps }) => {
    const pair = twins(supervisorMachine, { tickInterval: 5000 }, reached);
    /** The duties still owed, or undefined on standby. */
    let owed: string[] | undefined;
    for (const step of steps) {
      const move = drawMove(pair.unbroken, table, leanings, step);
      await pair.move(move, step.restore);
      if (!("type" in move)) owed?.shift();
      else if (move.type === "SUPERVISE") owed ??= [...DUTIES];
      else if (move.type === "STAND_DOWN") owed = undefined;
      else if (["WAKE", "HINT", "TASK_MOVED"].includes(move.type) && owed && owed.length <= DUTIES.length) {
        owed.push(...DUTIES);
      }
      expect(pair.unbroken.running()).toEqual(owed?.slice(0, 1) ?? []);
    }
  });
  await fc.assert(property, { seed, numRuns: 20 });

  expect(unreached(supervisorMachine, reached)).toEqual([]);
});
