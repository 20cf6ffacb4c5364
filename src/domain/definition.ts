import * as z from "zod";
import { durationSchema } from "./duration.js";
import { expectationSchema } from "./expectation.js";

export const taskDefinitionSchema = z.object({
  title: z.string().min(1),
  description: z.string().default(""),
  assignTo: z.string().optional(),
  dependsOn: z.array(z.string()).default([]),
  expectations: z.array(expectationSchema).default([]),
  requireApproval: z.boolean().default(false),
  maxRetries: z.int().min(0).optional(),
  maxDuration: durationSchema.optional(),
  /** Higher starts first. */
  priority: z.number().default(0),
  metadata: z.unknown().optional(),
});
export type TaskDefinition = z.infer<typeof taskDefinitionSchema>;
export type TaskInput = z.input<typeof taskDefinitionSchema>;

export const missionDefinitionSchema = z.object({
  name: z.string().min(1),
  description: z.string().optional(),
  tasks: z.array(taskDefinitionSchema).min(1),
  metadata: z.unknown().optional(),
});
export type MissionDefinition = z.infer<typeof missionDefinitionSchema>;
export type MissionInput = z.input<typeof missionDefinitionSchema>;
