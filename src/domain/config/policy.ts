// The rules that a user sets for unattended work, in the configuration or in a mission.
import * as z from "zod";
import { modelRef } from "./agent.js";
import { conditionsSchema } from "./condition.js";
import { durationSchema } from "./duration.js";

/** Names are matched exactly, so what no one can see (outer spaces, how an accent is encoded) is evened out. */
export const label = z.string().trim().normalize().min(1).max(500);

export const scoreSchema = z.number().min(1).max(5);

export const budgetSchema = z
  .object({
    usd: z.number().min(0).optional().describe("The cap in US dollars."),
    tokens: z.int().min(0).optional().describe("The cap on input and output tokens together."),
  })
  .refine(
    ({ usd, tokens }) => usd !== undefined || tokens !== undefined,
    'caps nothing. Give "usd", "tokens" or both.',
  );
export type Budget = z.infer<typeof budgetSchema>;

/** What a gate's conditions can look at. The second row is known only once the work is reviewed. */
const START_FACTS = ["title", "description", "agent", "mission", "priority", "sideEffects", "retries", "metadata."];
const RESULT_FACTS = ["verified", "score", "fixAttempts", "files", "usage.usd", "usage.tokens"];
const taskConditions = conditionsSchema([...START_FACTS, ...RESULT_FACTS]);

export const approvalGateSchema = z
  .object({
    name: label.describe("Names the gate."),
    before: z.enum(["start", "complete"]).default("complete").describe("Where it holds a task."),
    when: taskConditions.optional().describe("Conditions that select its tasks. Default: every task."),
    require: taskConditions
      .min(1)
      .optional()
      .describe("Conditions that decide instead of a person. The gate rejects unless all hold."),
    timeout: durationSchema.optional().describe("How long to wait for a person. Default: for ever."),
    onTimeout: z.enum(["approve", "reject"]).optional().describe('What happens then. Default: "reject".'),
    maxRevisions: z.int().min(0).max(100).optional().describe("How often work may be sent back. Default: 3."),
  })
  .superRefine((gate, context) => {
    const problem = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
    for (const key of ["timeout", "onTimeout", "maxRevisions"] as const) {
      if (gate.require && gate[key] !== undefined)
        problem(key, 'has no effect beside "require", which asks no person. Remove one.');
    }
    if (gate.onTimeout && !gate.timeout && !gate.require)
      problem("onTimeout", 'has no effect without "timeout". Add one.');
    if (gate.before === "complete") return;
    if (gate.maxRevisions !== undefined) problem("maxRevisions", "has no effect before the start. Remove it.");
    for (const key of ["when", "require"] as const) {
      const early = gate[key]?.find(({ field }) => RESULT_FACTS.includes(field));
      if (early)
        problem(key, `looks at "${early.field}", which is not known before the start. Write "before": "complete".`);
    }
  });
export type ApprovalGate = z.infer<typeof approvalGateSchema>;

export const approvalGatesSchema = z
  .array(approvalGateSchema)
  .max(100)
  .refine(hasDistinctNames, "has two gates of one name. Rename one.");

const escalationStepSchema = z.discriminatedUnion("action", [
  z
    .object({
      action: z.literal("fallback").describe("Tries again with another agent or model."),
      agent: label.optional().describe("The agent that takes over."),
      model: modelRef.optional().describe('The model to use, as "provider:id".'),
    })
    .refine(({ agent, model }) => agent || model, 'falls back to nothing. Give "agent", "model" or both.'),
  z.object({ action: z.literal("rewrite").describe("The orchestrator rewrites the task, for another attempt.") }),
  z.object({ action: z.literal("human").describe("A person decides whether to go on.") }),
]);
export type EscalationStep = z.infer<typeof escalationStepSchema>;

export const escalationSchema = z.object({
  steps: z.array(escalationStepSchema).max(20).describe("The steps to take in order, one for each further failure."),
});

export const slaSchema = z.object({
  onViolation: z.enum(["notify", "fail"]).default("notify").describe("What happens when a deadline passes."),
});

const ZONED_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?\s?(Z|[+-]\d\d:?\d\d)$/i;

/** Parses to milliseconds from the start, or to an ISO time. */
export const deadlineSchema: z.ZodType<number | string, number | string> = z
  .union([z.number(), z.string().trim().max(100)])
  .transform((value, context) => {
    const parsed =
      typeof value === "string" && ZONED_TIME.test(value) ? isoTime(value) : durationSchema.safeParse(value).data;
    if (parsed !== undefined) return parsed;
    const message = 'must be a duration up to "24d", or a real time with its zone, such as "2030-01-31T17:00+01:00".';
    context.addIssue({ code: "custom", message });
    return z.NEVER;
  });

const titles = z.array(label).min(1).max(50_000);

export const qualityGateSchema = z.object({
  name: label.describe("Names the gate."),
  afterTasks: titles.describe("The tasks that it judges, once all have ended."),
  blocksTasks: titles.describe("The tasks that it holds until it passes."),
  minScore: scoreSchema.optional().describe("The score that each judged task must reach."),
  requireAllPassed: z.boolean().optional().describe("Whether all of `afterTasks` must be done. Default: true."),
});
export type QualityGate = z.infer<typeof qualityGateSchema>;

export const checkpointSchema = z.object({
  name: label.describe("Names the checkpoint."),
  afterTasks: titles.describe("The tasks after which a person is asked."),
  blocksTasks: titles.describe("The tasks that it holds until a person approves."),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

export function hasDistinctNames(items: readonly { name: string }[]): boolean {
  return new Set(items.map(({ name }) => name.toLowerCase())).size === items.length;
}

/** `Date` would read February 30 as a day in March. */
function isoTime(text: string): string | undefined {
  const [time, day] = [Date.parse(text.replace(" ", "T").replace(" ", "")), text.slice(0, 10)];
  return Number.isNaN(time) || !new Date(day).toISOString().startsWith(day) ? undefined : new Date(time).toISOString();
}
