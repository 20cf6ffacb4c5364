import * as z from "zod";
import { type Budget, budgetSchema } from "../config/policy.js";
import { spentSchema } from "../spend/allowance.js";
import { usageSchema } from "../spend/usage.js";
import { missionDefinitionSchema } from "../tasks/definition.js";
import { slaStageSchema } from "../tasks/sla.js";
import { snapshotSchema } from "../tasks/snapshot.js";
import { TASK_STATUSES } from "../tasks/task.js";
import { finalStateSchema } from "./final-checks.js";
import { gateVerdictSchema } from "./quality.js";

const MISSION_STATUSES = ["draft", "scheduled", "active", "completed", "failed", "cancelled"] as const;
export const missionStatusSchema = z.enum(MISSION_STATUSES);
export type MissionStatus = z.infer<typeof missionStatusSchema>;

export const tallySchema = z.record(z.enum(TASK_STATUSES), z.number());
/** How many tasks are in each status. */
export type Tally = z.infer<typeof tallySchema>;

export function emptyTally(): Tally {
  return { pending: 0, execution: 0, clarification: 0, review: 0, awaiting_approval: 0, done: 0, failed: 0 };
}

const missionContextSchema = z.object({
  id: z.string(),
  name: z.string(),
  tally: tallySchema,
  /** The first few tasks that only wait. They have no actor of their own meanwhile. */
  waiting: z.array(z.string()),
  threshold: z.number().optional(),
  /** The mean of its tasks' scores, once they have all ended. */
  score: z.number().optional(),
  /** The quality gates that are decided. */
  gates: z.array(gateVerdictSchema).optional(),
  /** Once its tasks have all ended: whether its result has checks, and the last round of them that a person declined. */
  hasFinalChecks: z.boolean().optional(),
  declinedRound: z.number().optional(),
  final: finalStateSchema.optional(),
});
export type MissionContext = z.infer<typeof missionContextSchema>;

export const missionRecordSchema = z.object({
  id: z.string(),
  status: missionStatusSchema,
  createdAt: z.number(),
  startedAt: z.number().optional(),
  endedAt: z.number().optional(),
  definition: missionDefinitionSchema,
  /** A draft's definition as a person typed it. */
  source: z.string().optional(),
  /** A cap that a person set, in place of the definition's. */
  budget: budgetSchema.optional(),
  sla: slaStageSchema.optional(),
  /** Set while a person has paused it. */
  isPaused: z.literal(true).optional(),
  /** The checkpoints that a person has approved, each with the versions of the work before it. */
  passedCheckpoints: z.array(z.object({ name: z.string(), after: z.string() })).optional(),
  /** Fixed as it starts. Its branch is made when its first task does, from the commit `base` of the user's branch `from`. */
  isolated: z.literal(true).optional(),
  branch: z.object({ name: z.string(), base: z.string(), from: z.string().optional() }).optional(),
  /** Oldest first. Empty in a draft. */
  taskIds: z.array(z.string()),
  /** The id of each task of the definition, also if it was removed. Without this, they are the first of `taskIds`. */
  definedIds: z.array(z.string()).optional(),
  /** What the tasks that were removed from it had used. That still counts, in its cost and against its cap. */
  removed: z.object({ usage: usageSchema, spent: spentSchema }).optional(),
  snapshot: snapshotSchema(missionContextSchema),
});
export type MissionRecord = z.infer<typeof missionRecordSchema>;

/** Its cap: the one that a person set, or else its definition's. */
export function capOf(mission: MissionRecord | undefined): Budget | undefined {
  return mission?.budget ?? mission?.definition.budget;
}
