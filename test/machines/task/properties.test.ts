import fc from "fast-check";
import { expect, test } from "vitest";
import { isSame } from "../../../src/domain/tasks/edit.js";
import { resultOf, type TaskContext, type TaskLimits, taskRecordSchema } from "../../../src/domain/tasks/task.js";
import { taskMachine } from "../../../src/machines/task/machine.js";
import { drive, type Move } from "../driver.js";
import { type Driver, drawMove, type Outcome, type Row, stored, twins, unreached, walks } from "../walk.js";
import { budgetScenarios } from "./budget-scenarios.js";
import { judgeScenarios } from "./judge-scenarios.js";
import { landingScenarios } from "./landing-scenarios.js";
import { helpfulMove, taskInputs, taskMoves } from "./move-table.js";
import {
  autoGate,
  commits,
  effect,
  endGate,
  fallback,
  human,
  rewrite,
  specWith,
  startGate,
  limits as usualLimits,
} from "./moves.js";
import { proofScenarios } from "./proof-scenarios.js";
import { recoveryScenarios } from "./recovery-scenarios.js";
import { edit, followUp, mend } from "./reopening-scenarios.js";
import { resumeScenarios } from "./resume-scenarios.js";
import { reviewScenarios } from "./review-scenarios.js";
import { taskWitness } from "./witness.js";

const seed = 20_240_607;
/** The walks only compute, so they take as long as the machine's load makes them. */
const HANG_MS = 600_000;

const oneOf = <Value>(...values: Value[]) => fc.noBias(fc.constantFrom(...values));
const anyLimits = fc
  .record({
    maxRetries: oneOf(0, 0, 1, 2),
    maxFixAttempts: oneOf(0, 1, 1, 2),
    maxQuestionRounds: oneOf(0, 1, 2),
    reviewers: oneOf(1, 2),
    audit: oneOf(false, true),
    hasCompletionHooks: oneOf(false, true),
    gates: oneOf([], [], [endGate], [startGate, endGate, { ...endGate, name: "Legal" }], [autoGate]),
    escalation: oneOf<TaskLimits["escalation"]>([], [rewrite, fallback, human], [fallback, rewrite], [human, rewrite]),
  })
  .map((some): TaskLimits => ({ ...usualLimits, ...some }));

/** Only a task that has been done reaches these. */
const REOPENING_STATES = ["task.review.reopeningCheckout", "task.awaiting_approval.final_check"];

const fresh = taskInputs.map((input) => ({ input, given: [] as Move[] }));
// Chance seldom holds a task and then takes it all the way back, so some walks begin where such a scenario ends.
const held = new Map(
  [...resumeScenarios, ...budgetScenarios, ...reviewScenarios, ...judgeScenarios, ...proofScenarios]
    .filter(({ state }) => /^awaiting|^failed|resuming/.test(state))
    .concat(landingScenarios.filter(({ state }) => /checking(Tip|Batch)$/.test(state)))
    .concat(recoveryScenarios.filter(({ state }) => state === "awaiting_approval.escalation"))
    .concat(reviewScenarios.filter(({ set }) => set?.retries === 1))
    .map(({ state, input, given, when }) => [state, { input: { ...specWith(), ...input }, given: [...given, when] }]),
);

test(
  "a task keeps its promises under any order of events and changes of settings, restored or not",
  async () => {
    const reached = new Set<string>();
    const shownToEnd = new Set<string>();
    const limitsMet = new Set<string>();

    const walksFrom = (...starts: typeof fresh) =>
      fc.asyncProperty(
        oneOf(...starts),
        anyLimits,
        anyLimits,
        walks(taskMoves(usualLimits), 90),
        async ({ input, given }, limits, changed, walk) => {
          const table = taskMoves(limits, limits, changed);
          const pair = twins(taskMachine, input, reached);
          const check = taskWitness(pair.unbroken, limitsMet);
          const made: Move[] = [];
          let movesWhileDone = 0;
          // Chance alone seldom gets as far as the merge queue, so most isolated tasks are led to their checks or on to there.
          let isLed = input.spec.isolated === true && walk.leanings[0] !== 1;
          const goal = walk.leanings[1] === 1 ? "review.checking" : "review.landing";
          for (const step of [...given.map(() => ({ roll: 0, variant: 0, restore: false })), ...walk.steps]) {
            const move =
              given[made.length] ||
              (isLed && helpfulMove(pair.unbroken, limits)) ||
              drawMove(pair.unbroken, table, walk.leanings, step);
            const outcome = await pair.move(move, step.restore);
            check(move, outcome);
            made.push(move);
            if (outcome.state.startsWith(goal)) isLed = false;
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
    await fc.assert(walksFrom(...fresh), { seed, numRuns: 200, endOnFailure: true });
    for (const [index, start] of [...held.values()].entries()) {
      await fc.assert(walksFrom(start), { seed: seed + index, numRuns: 2, endOnFailure: true });
    }

    expect(unreached(taskMachine, reached)).toEqual(REOPENING_STATES);
    expect([...limitsMet].sort()).toEqual(["crashes", "fixAttempts", "questionRounds", "resolutions", "retries"]);
  },
  HANG_MS,
);

test(
  "a task that is reopened or edited is done only on its latest text and checks, or as it was before",
  async () => {
    const reached = new Set<string>();
    const check = (command: string) => ({ type: "test", command });
    const changes: Row<TaskContext>[] = [
      [1, () => followUp],
      [2, (_, pick) => mend(pick(undefined, "Why."))],
      [0.3, ({ mending }, pick) => edit(mending ? { priority: 1 } : { description: pick("One.", "Two.") })],
      [0.6, ({ mending }, pick) => edit(mending ? { priority: 1 } : { expectations: [check(pick("make", "just"))] })],
      [10, () => effect("reopenCheckout", commits)],
    ];
    const inputs = oneOf(specWith(), specWith({ isolated: true }), specWith({ isolated: true, requireApproval: true }));
    const property = fc.asyncProperty(
      inputs,
      anyLimits,
      walks([...taskMoves(usualLimits), ...changes], 60),
      async (input, limits, walk) => {
        const table = [...taskMoves(limits), ...changes];
        const pair = twins(taskMachine, input, reached);
        let before = { status: "pending", task: stored(pair.unbroken).context as TaskContext };
        let standing = before.task;
        let [passes, isTextUnread, hasBeenDone] = [0, false, false];
        for (const step of [...Array(16).fill({ roll: 0, variant: 0, restore: false }), ...walk.steps]) {
          // Every other move goes well, so that tasks are often done.
          const isLed = before.status !== "done" && (!hasBeenDone || step.roll % 2 === 0);
          const move =
            (isLed && helpfulMove(pair.unbroken, limits)) || drawMove(pair.unbroken, table, walk.leanings, step);
          const [status = ""] = (await pair.move(move, step.restore)).state.split(".");
          const task = taskRecordSchema.shape.snapshot.parse(stored(pair.unbroken)).context;
          const isNew = (key: "description" | "expectations") => !isSame(task.spec[key], before.task.spec[key]);

          if ("effect" in move && move.effect === "runCheck")
            passes = (move.output as { passed: boolean }).passed ? passes + 1 : -99;
          if (task.run || ("effect" in move && move.effect === "diff") || (isNew("expectations") && status !== "done"))
            passes = 0;
          if (task.run || task.takeover) isTextUnread = false;
          else if (isNew("description") && "type" in move && move.type !== "MEND" && status !== "done")
            isTextUnread = true;
          if (task.mending) expect([task.retries, task.escalation?.steps]).toEqual([0, standing.escalation?.steps]);
          if (status === "done" && before.status !== "done") {
            expect(task.mending).toBeUndefined();
            if (before.task.mending) expect(task.spec).toMatchObject({ expectations: standing.spec.expectations });
            const hasPassed = passes >= before.task.spec.expectations.length && !isTextUnread;
            if (!hasPassed)
              expect([(before.task.mending ?? before.task.followUp) !== undefined, resultOf(task)]).toEqual([
                true,
                resultOf(standing),
              ]);
          }
          if (status === "done") [standing, hasBeenDone] = [task, true];
          before = { status, task };
        }
        await helpToEnd(pair.unbroken, limits);
      },
    );
    await fc.assert(property, { seed, numRuns: 40, endOnFailure: true });

    expect(REOPENING_STATES.filter((state) => !reached.has(state))).toEqual([]);
  },
  HANG_MS,
);

/** Ends the task without cancelling it, which any state allows and which would prove nothing. */
async function helpToEnd(driver: Driver, limits: TaskLimits, check?: (move: Move, outcome: Outcome) => void) {
  for (let moves = 0; ; moves++) {
    const snapshot = driver.actor().getSnapshot();
    if (snapshot.matches("done") || snapshot.matches("failed")) return;
    const move = helpfulMove(driver, limits);
    if (!move || moves > 80) throw new Error(`Nothing ends a task in ${JSON.stringify(snapshot.value)}`);
    const outcome = await driver.move(move);
    check?.(move, outcome);
  }
}
