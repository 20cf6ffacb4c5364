import { expect, test } from "vitest";
import { TASK_STATUSES } from "../../../src/domain/task.js";
import { toMermaid } from "../../../src/machines/chart.js";
import { taskMachine } from "../../../src/machines/task/machine.js";
import { testScenarios } from "../driver.js";
import { clarificationScenarios } from "./clarification-scenarios.js";
import { commandScenarios } from "./command-scenarios.js";
import { executionScenarios } from "./execution-scenarios.js";
import { specWith } from "./moves.js";
import { reviewScenarios } from "./review-scenarios.js";

testScenarios(taskMachine, specWith(), [
  ...executionScenarios,
  ...clarificationScenarios,
  ...reviewScenarios,
  ...commandScenarios,
]);

/** Every change of status that a task's life allows. */
const ALLOWED = {
  pending: ["execution", "awaiting_approval", "failed"],
  execution: ["clarification", "review", "pending", "awaiting_approval", "failed"],
  clarification: ["execution", "review", "awaiting_approval", "failed"],
  review: ["execution", "pending", "awaiting_approval", "done", "failed"],
  awaiting_approval: ["done", "review", "pending", "failed"],
  done: [],
  failed: ["pending"],
};

/** Allowed, but the machine has no cause for them: a gate before the start, an escalation, landing approved work. */
const UNUSED = ["pending > awaiting_approval", "execution > awaiting_approval", "awaiting_approval > review"];

test("the top-level states are the statuses", () => {
  expect(Object.keys(taskMachine.states)).toEqual(TASK_STATUSES);
});

test("the status changes in the allowed ways, and in no other", () => {
  const allowed = Object.entries(ALLOWED).flatMap(([from, targets]) => targets.map((to) => `${from} > ${to}`));
  const arrows = toMermaid(taskMachine, { topLevelOnly: true }).matchAll(/task_(\w+) --> task_(\w+)/g);
  const moves = [...arrows].map(([, from, to]) => `${from} > ${to}`);
  expect([...moves, ...UNUSED].sort()).toEqual(allowed.sort());
});
