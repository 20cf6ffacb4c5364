import * as z from "zod";
import { type Agent, agentSchema } from "../config/agent.js";
import { durationSchema } from "../config/duration.js";
import {
  budgetSchema,
  checkpointSchema,
  deadlineSchema,
  escalationSchema,
  hasDistinctNames,
  label,
  qualityGateSchema,
  scoreSchema,
} from "../config/policy.js";
import { timingSchema } from "../missions/timing.js";
import { expectationSchema, missionExpectationSchema } from "../review/expectation.js";
import { attachmentSchema, MAX_ATTACHMENTS } from "./attachment.js";

const MAX_TASKS = 50_000;

const prose = z.string().max(1_000_000);
const metadata = z.unknown().optional().describe("Your own data. It is stored and never read.");

const deadline = deadlineSchema.optional().describe("When it should be done: a time, or a duration from its creation.");
const team = z.array(agentSchema).min(1).max(1000).refine(hasDistinctNames, "has two agents of one name. Rename one.");

export const taskDefinitionSchema = z.object({
  title: label.describe("Names the task. Unique within its mission."),
  description: prose.default("").describe("What the agent is to do."),
  attachments: z
    .array(attachmentSchema)
    .max(MAX_ATTACHMENTS)
    .optional()
    .describe("Pictures and text files for its first message, each a path in the project or an upload."),
  assignTo: label.optional().describe("The agent that does the task. Default: the first agent."),
  dependsOn: z.array(label).max(MAX_TASKS).default([]).describe("Titles of the tasks that must be done first."),
  expectations: z.array(expectationSchema).max(100).default([]).describe("Checks that the work must pass."),
  requireApproval: z.boolean().default(false).describe("Hold the reviewed task until a person approves it."),
  maxRetries: z.int().min(0).max(1000).optional().describe("How often it starts afresh. Default: settings.maxRetries."),
  maxDuration: durationSchema.optional().describe("How long the agent may work. Default: settings.taskTimeout."),
  priority: z.number().default(0).describe("Higher starts first."),
  deadline,
  budget: budgetSchema.optional().describe("A cap on what the task may spend, over all its attempts."),
  retryPolicy: escalationSchema
    .optional()
    .describe("What to try when retries run out. Default: settings.escalationPolicy."),
  sideEffects: z
    .boolean()
    .optional()
    .describe("It acts on the world, so it never runs again without a person's approval."),
  readOnly: z.boolean().optional().describe("It only looks and reports. Its agent cannot write to its folder."),
  allowTestChanges: z.boolean().optional().describe("It may change existing tests, and what its checks run."),
  hooks: z.array(label).max(100).optional().describe("The library hooks that it relies on. The library fills this in."),
  metadata,
});
export type TaskDefinition = z.infer<typeof taskDefinitionSchema>;
export type TaskInput = z.input<typeof taskDefinitionSchema>;

export const missionDefinitionSchema = z.object({
  name: label.describe("Names the mission. Running an unfinished one again resumes it. Default: the file's name."),
  description: prose.optional().describe("What the mission is for."),
  tasks: z.array(taskDefinitionSchema).min(1).max(MAX_TASKS).describe("The tasks, each with at least a title."),
  expectations: z
    .array(missionExpectationSchema)
    .max(100)
    .optional()
    .describe("Further checks for the mission's final result. Any type but llm_review."),
  team: z
    .union([
      team,
      z.object({
        name: z.string().max(500).optional().describe("A label for readers."),
        agents: team.describe("The agents."),
      }),
    ])
    .optional()
    .describe("Agents for this mission alone. The first is the default for its tasks."),
  deadline: deadline.describe("When it should be done: a time, or a duration from its start."),
  budget: budgetSchema.optional().describe("A cap on what the mission may spend."),
  qualityThreshold: scoreSchema.optional().describe("The mean score that its judged tasks must reach."),
  qualityGates: z
    .array(qualityGateSchema)
    .max(1000)
    .refine(hasDistinctNames, "has two gates of one name. Rename one.")
    .optional()
    .describe("Gates that hold tasks until others are good enough."),
  checkpoints: z
    .array(checkpointSchema)
    .max(1000)
    .refine(hasDistinctNames, "has two checkpoints of one name. Rename one.")
    .optional()
    .describe("Stops for a person between tasks."),
  schedule: timingSchema.optional().describe("When it runs: a cron expression, a single time, or an object."),
  metadata,
});
export type MissionDefinition = z.infer<typeof missionDefinitionSchema>;
export type MissionInput = z.input<typeof missionDefinitionSchema>;

export function teamOf({ team }: Pick<MissionDefinition, "team">): Agent[] {
  return Array.isArray(team) ? team : (team?.agents ?? []);
}
