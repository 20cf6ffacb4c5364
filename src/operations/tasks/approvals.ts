import * as z from "zod";
import { settleCheckpoint } from "../../actors/missions/checkpoints.js";
import type {
  Agents,
  Budgets,
  MissionPool,
  Project,
  Secrets,
  Supervisor,
  TaskIndex,
  TaskPool,
  Writer,
} from "../../actors/parts.js";
import type { Verdict } from "../../domain/approvals/approval.js";
import { revisionRefusal } from "../../domain/approvals/gates.js";
import { type Budget, budgetSchema } from "../../domain/config/policy.js";
import { taskIdOf } from "../../domain/ids.js";
import { phrase } from "../../domain/refusals.js";
import { approvalSchema, type Task, taskSchema } from "../../domain/views.js";
import { PolpoError } from "../../lib/errors.js";
import { iso } from "../../lib/time.js";
import { defineOperation, noteSchema } from "../define.js";
import type { Lookup } from "../lookup.js";
import { raiseCap } from "../missions/budgets.js";
import { systemUser } from "../system-user.js";
import type { Views } from "../views/present.js";
import { presentApproval } from "../views/present.js";
import { changeUnderReview, type DiffDeps } from "./diff.js";
import { keepReviewedChange } from "./reviewed-change.js";

type Deps = DiffDeps & {
  writer: Writer;
  project: Project;
  agents: Agents;
  taskIndex: TaskIndex;
  budgets: Budgets;
  lookup: Lookup;
  secrets: Secrets;
  supervisor: Supervisor;
  tasks: TaskPool;
  missions: MissionPool;
  views: Views;
};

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
    handle: async (deps: Deps) =>
      deps.taskIndex
        .awaiting()
        .filter(({ snapshot }) => !snapshot.context.approval?.gate?.require)
        .flatMap((record) => presentApproval(record) ?? []),
  }),

  approve: defineOperation({
    summary: "Approve what waits, answer an agent's question, or raise a cap",
    effect: "write",
    forPeople: true,
    input: z.strictObject({
      ...fields,
      env,
      note: noteSchema.optional().describe("For a question, the answer"),
      budget: budgetSchema.optional().describe("For a spent budget, the new cap"),
    }),
    output: taskSchema,
    handle: (deps: Deps, input) => decide(deps, "approved", input),
  }),

  reject: defineOperation({
    summary: "Reject it: the task fails",
    effect: "write",
    forPeople: true,
    input: z.strictObject({ ...fields, note: noteSchema.optional().describe("Why") }),
    output: taskSchema,
    handle: (deps: Deps, input) => decide(deps, "rejected", { ...input, env: [] }),
  }),

  revise: defineOperation({
    summary: "Send it back to the same conversation with feedback",
    effect: "write",
    forPeople: true,
    input: z.strictObject({ ...fields, env, feedback: noteSchema }),
    output: taskSchema,
    handle: (deps: Deps, { feedback, ...input }) => decide(deps, "revised", { ...input, note: feedback }),
  }),
};

async function decide(
  deps: Deps,
  verdict: Verdict,
  { id, by, note, env, budget }: { id: string; by?: string; note?: string; env: string[]; budget?: Budget },
): Promise<Task> {
  const byApprovalId = /^t_\w+-a\d+$/.test(id);
  const record = await deps.lookup.task(byApprovalId ? taskIdOf(id) : id);
  const { approval, spec } = record.snapshot.context;
  if (!approval || (byApprovalId && approval.id !== id)) {
    const what = byApprovalId ? phrase("notPending", id) : "Nothing waits for a decision";
    const way =
      record.status === "done"
        ? `To ask for a change: \`polpo task reopen ${record.id} TEXT\`.`
        : "See `polpo approval list`.";
    throw new PolpoError("conflict", `${what}: "${spec.title}" is ${record.status}. ${way}`);
  }
  if (approval.gate?.require) {
    throw new PolpoError(
      "conflict",
      `The gate "${approval.gate.name}" decides by its own rule, once a supervisor runs. Start one with \`polpo run\`.`,
    );
  }
  const refusal = verdict === "revised" && revisionRefusal(record.snapshot.context);
  if (refusal) throw new PolpoError("conflict", `${refusal} Approve or reject "${spec.title}".`);
  if (budget && !approval.account) {
    throw new PolpoError(
      "invalid_input",
      `"${spec.title}" does not wait for a higher cap. To set one: \`polpo budget set\`.`,
    );
  }
  const runsHere = deps.supervisor.since && deps.project.config.settings.runners === "local";
  const unset = runsHere && env.find((name) => deps.project.env[name] === undefined);
  if (unset) {
    throw new PolpoError(
      "invalid_input",
      `The running supervisor has no variable ${unset}. Stop it, set the variable, start it again, then decide.`,
    );
  }
  if (verdict === "revised") keepReviewedChange(deps, record.snapshot.context, await changeUnderReview(deps, record));
  const at = iso(deps.project.clock.now());
  const decision = {
    approvalId: approval.id,
    kind: approval.kind,
    gate: approval.gate?.name ?? approval.checkpoint,
    verdict,
    by: by ?? systemUser() ?? "a person",
    at,
    note,
  };
  if (approval.account && verdict === "approved") raiseCap(deps.budgets, spec, approval.account, budget);
  deps.agents.protectGranted(env);
  const stored = deps.secrets.redactor.deep(decision);
  const decided = deps.tasks.send(record, { type: "DECIDED", decision: stored, env });
  if (approval.checkpoint) settleCheckpoint(deps, spec, stored);
  return deps.views.task(decided);
}
