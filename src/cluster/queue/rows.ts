// The rows of the queue's tables, as they are read.

import * as z from "zod";
import { agentSandboxSchema } from "../../domain/config/sandbox.js";
import type { WorkspaceCheck } from "../../domain/ports/workspace.js";
import { expectationSchema } from "../../domain/review/expectation.js";
import { PolpoError } from "../../lib/errors.js";
import type { Queries } from "../../stores/postgres/link.js";
import { parseJson } from "../../stores/reading.js";

/** Notifications that a job changed, with its id, and that a worker should look at its jobs, with the worker's. */
export const TO_SUPERVISOR = "orders";
export const TO_WORKER = "workers";

/** It goes into git's arguments. */
const commit = z.string().regex(/^[\da-f]{40,64}$/);

const checkSchema = expectationSchema.refine(
  (check) => "command" in check || "paths" in check,
) as z.ZodType<WorkspaceCheck>;

export const checkStepSchema = z.object({
  expectation: checkSchema,
  /** The composed tree to run it on. Its result is null if that cannot be made. */
  tree: z
    .object({
      base: z.enum(["start", "work"]),
      take: z.array(z.string()),
      write: z.record(z.string(), z.string()).optional(),
      after: z.array(checkSchema).optional(),
    })
    .optional(),
  passEnv: z.array(z.string()),
  agentSandbox: agentSandboxSchema.default({}),
  timeoutMs: z.number(),
});
export type CheckStep = z.infer<typeof checkStepSchema>;

/** A row of `benches`: the commits from which any worker can make the task's checkout. */
export const checkoutRowSchema = z.object({
  task_id: z.string(),
  attempt: z.string(),
  since: commit,
  base: commit,
  work: commit,
  position: z.int(),
  /** The commit that checks run on. */
  shown: commit,
  /** The commands that have run on `shown`. A later check may need what they built. */
  checked: z.preprocess((text) => parseJson(String(text)), z.array(checkStepSchema)),
  /** The remote's refs that hold its attempts, oldest first. */
  refs: z.array(z.string()),
  /** The worker that last had its checkout. */
  worker_id: z.string().nullable(),
  label: z.string().nullable(),
  pass_env: z.array(z.string()),
});
export type CheckoutRow = z.infer<typeof checkoutRowSchema>;

export async function findCheckoutRow(db: Queries, taskId: string): Promise<CheckoutRow | undefined> {
  const [row] = await db.query("SELECT * FROM benches WHERE task_id = $1", [taskId]);
  return row === undefined ? undefined : checkoutRowSchema.parse(row);
}

export async function requireCheckoutRow(db: Queries, taskId: string): Promise<CheckoutRow> {
  const checkout = await findCheckoutRow(db, taskId);
  if (checkout) return checkout;
  throw new PolpoError("invalid_config", "No worker has pushed any of its work. Retry the task.");
}

export const refusalSchema = z.object({ code: z.enum(["runner_error", "workspace_error"]), message: z.string() });

/** A row of `orders`: a run or a check for a worker to do. */
export const jobRowSchema = z.object({
  id: z.string(),
  kind: z.enum(["run", "check"]),
  task_id: z.string(),
  label: z.string().nullable(),
  /** `lost`: taken from its worker, or given up by it. Nothing leaves `ended` or `lost`. */
  state: z.enum(["queued", "held", "ended", "lost"]),
  worker_id: z.string().nullable(),
  worker: z.string().nullable(),
  pid: z.int().nullable(),
  /** Whether any of the run's turns is in a checkpoint. */
  is_saved: z.boolean(),
  /** What holds it up or, once it is over, what went wrong. */
  note: z.string().nullable(),
  status: z.string().nullable(),
  result: z.string().nullable(),
  refusal: z.string().nullable(),
});
export type JobRow = z.infer<typeof jobRowSchema>;

export function isOver(row: JobRow | undefined): boolean {
  return !row || row.state === "ended" || row.state === "lost";
}

/** A column that holds JSON. Undefined if it is null or damaged. */
export function fromJson<T>(schema: z.core.$ZodType<T>, text: string | null | undefined): T | undefined {
  return text ? z.safeParse(schema, parseJson(text)).data : undefined;
}
