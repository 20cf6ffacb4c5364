import * as z from "zod";
import { durationSchema } from "./duration.js";
import { expectationSchema } from "./expectation.js";

export const MAX_TASKS = 50_000;

/** Names are matched exactly, so what no one can see (outer spaces, how an accent is encoded) is evened out. */
const label = z.string().trim().normalize().min(1).max(500);
const prose = z.string().max(1_000_000);
const metadata = z.unknown().optional().describe("Your own data. It is stored and never read.");

export const taskDefinitionSchema = z.object({
  title: label.describe("Names the task. Unique within its mission."),
  description: prose.default("").describe("What the agent is to do."),
  assignTo: label.optional().describe("The agent that does the task. Default: the first agent."),
  dependsOn: z.array(label).max(MAX_TASKS).default([]).describe("Titles of the tasks that must be done first."),
  expectations: z.array(expectationSchema).max(100).default([]).describe("Checks that the work must pass."),
  requireApproval: z.boolean().default(false).describe("Hold the reviewed task until a person approves it."),
  maxRetries: z.int().min(0).max(1000).optional().describe("Full retries. Default: settings.maxRetries."),
  maxDuration: durationSchema.optional().describe("How long the agent may work. Default: settings.taskTimeout."),
  priority: z.number().default(0).describe("Higher starts first."),
  metadata,
});
export type TaskDefinition = z.infer<typeof taskDefinitionSchema>;
export type TaskInput = z.input<typeof taskDefinitionSchema>;

export const missionDefinitionSchema = z.object({
  name: label.describe("Names the mission. Running an unfinished mission's name again resumes it."),
  description: prose.optional().describe("What the mission is for."),
  tasks: z.array(taskDefinitionSchema).min(1).max(MAX_TASKS).describe("The tasks, each with at least a title."),
  metadata,
});
export type MissionDefinition = z.infer<typeof missionDefinitionSchema>;
export type MissionInput = z.input<typeof missionDefinitionSchema>;
