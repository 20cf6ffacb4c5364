import { userInfo } from "node:os";
import * as z from "zod";
import type { Core } from "../actors/core.js";
import { PolpoError } from "../domain/errors.js";
import { taskIdOf } from "../domain/ids.js";
import type { Verdict } from "../domain/task.js";
import { approvalSchema, type Task, taskSchema } from "../domain/views.js";
import { defineOperation, noteSchema } from "./define.js";
import { findTask } from "./find.js";
import { presentApproval, presentTask } from "./present.js";

const fields = {
  id: z.string().min(1).max(1000).describe("An approval's id, or its task's id or title"),
  by: z.string().min(1).max(200).optional().describe("Who decides, for the record. The system's user by default"),
};
const env = z
  .array(z.string().regex(/^[A-Za-z_][A-Za-z0-9_]*$/, "expected the name of a variable, never its value"))
  .max(100)
  .default([])
  .describe("Names of the supervisor's variables that the task's commands may see from now on");

export const approvalOperations = {
  list: defineOperation({
    summary: "List what waits for a person",
    effect: "read",
    input: z.strictObject({}),
    output: z.array(approvalSchema),
    handle: async (core) => core.board.awaiting().flatMap((record) => presentApproval(record) ?? []),
  }),

  approve: defineOperation({
    summary: "Approve finished work, or answer an agent's question",
    effect: "write",
    input: z.strictObject({ ...fields, env, note: noteSchema.optional().describe("For a question, the answer") }),
    output: taskSchema,
    handle: (core, input) => decide(core, "approved", input),
  }),

  reject: defineOperation({
    summary: "Reject it: the task fails",
    effect: "write",
    input: z.strictObject({ ...fields, note: noteSchema.optional().describe("Why") }),
    output: taskSchema,
    handle: (core, input) => decide(core, "rejected", { ...input, env: [] }),
  }),

  revise: defineOperation({
    summary: "Send it back to the same conversation with feedback",
    effect: "write",
    input: z.strictObject({ ...fields, env, feedback: noteSchema }),
    output: taskSchema,
    handle: (core, { feedback, ...input }) => decide(core, "revised", { ...input, note: feedback }),
  }),
};

async function decide(
  core: Core,
  verdict: Verdict,
  { id, by, note, env }: { id: string; by?: string; note?: string; env: string[] },
): Promise<Task> {
  const byApprovalId = /^t_\w+-a\d+$/.test(id);
  const record = await findTask(core, byApprovalId ? taskIdOf(id) : id);
  const { approval, spec } = record.snapshot.context;
  if (!approval || (byApprovalId && approval.id !== id)) {
    const what = byApprovalId ? `Approval ${id} is not pending` : "Nothing waits for a decision";
    throw new PolpoError("conflict", `${what}: "${spec.title}" is ${record.status}. See \`polpo approval list\`.`);
  }
  const unset = core.supervisingSince && env.find((name) => core.ports.env[name] === undefined);
  if (unset) {
    throw new PolpoError(
      "invalid_input",
      `The running supervisor has no variable ${unset}. Stop it, set the variable, start it again, then decide.`,
    );
  }
  const at = new Date(core.ports.clock.now()).toISOString();
  const decision = { approvalId: approval.id, kind: approval.kind, verdict, by: by ?? systemUser(), at, note };
  core.protect(env);
  return presentTask(core, core.tasks.tell(record, { type: "DECIDED", decision: core.redactor.deep(decision), env }));
}

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run as a user id that has no name.
    return "a person";
  }
}
