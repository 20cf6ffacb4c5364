import { expect, test } from "vitest";
import { taskDefinitionSchema } from "../../../src/domain/tasks/definition.js";
import { newTaskContext, taskRecordSchema } from "../../../src/domain/tasks/task.js";
import { beginMending } from "../../../src/machines/task/actions/reopening.js";

test("a task that outgrows the limits on input when it is reopened can still be read", () => {
  const definition = taskDefinitionSchema.parse({ title: "a", description: "x".repeat(1_000_000) });
  const before = newTaskContext({ ...definition, id: "t", assignTo: "dev" });
  const checks = Array.from({ length: 101 }, (_, n) => {
    const expectation = { type: "test", command: `make ${n}` } as const;
    return { key: `${n}`, label: expectation.command, summary: "exit code 1", output: "", whose: "b's", expectation };
  });
  const context = { ...before, ...beginMending(before, { type: "MEND", round: 1, checks }).set };
  const record = { id: "t", status: "pending", createdAt: 0, history: [], snapshot: { value: "pending", context } };

  const { spec } = taskRecordSchema.parse(record).snapshot.context;
  expect(spec.expectations).toHaveLength(101);
  expect(spec.description).toContain("make 100");
});
