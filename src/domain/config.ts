import * as z from "zod";
import { durationSchema } from "./duration.js";

export const agentSchema = z.object({
  name: z.string().min(1),
  role: z.string().optional(),
  model: z.string().min(1),
  systemPrompt: z.string().optional(),
  allowedTools: z.array(z.string()).optional(),
  allowedPaths: z.array(z.string()).optional(),
  env: z.array(z.string()).default([]),
  maxTurns: z.int().min(1).default(150),
  maxConcurrency: z.int().min(1).optional(),
});
export type Agent = z.infer<typeof agentSchema>;

const price = z.number().min(0);

export const providerSchema = z.object({
  api: z.string().optional(),
  baseUrl: z.string().optional(),
  /** Kept as written, `${NAME}` and all: only `resolveModel` reads the environment. */
  apiKey: z.string().optional(),
  models: z
    .array(
      z.object({
        id: z.string().min(1),
        contextWindow: z.int().min(1).optional(),
        maxTokens: z.int().min(1).optional(),
        cost: z
          .object({ input: price, output: price, cacheRead: price.optional(), cacheWrite: price.optional() })
          .optional(),
      }),
    )
    .default([]),
});
export type Provider = z.infer<typeof providerSchema>;

export const settingsSchema = z.object({
  orchestratorModel: z.string().optional(),
  maxConcurrency: z.int().min(1).default(4),
  maxRetries: z.int().min(0).default(3),
  maxFixAttempts: z.int().min(0).default(2),
  maxQuestionRounds: z.int().min(0).default(2),
  outageTimeout: durationSchema.prefault("15m"),
  taskTimeout: durationSchema.prefault("30m"),
  checkTimeout: durationSchema.prefault("10m"),
  staleThreshold: durationSchema.prefault("5m"),
  tickInterval: durationSchema.prefault("5s"),
});
export type Settings = z.infer<typeof settingsSchema>;

/** A loaded configuration: at least one agent, teams flattened, defaults applied. */
export interface Config {
  agents: [Agent, ...Agent[]];
  providers: Record<string, Provider>;
  settings: Settings & { orchestratorModel: string };
}
