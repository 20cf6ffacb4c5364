import * as z from "zod";
import { PolpoError } from "../../lib/errors.js";
import { type Agent, agentSchema, concurrency, modelRef, reasoningLevel } from "./agent.js";
import { durationSchema } from "./duration.js";
import { notificationsSchema } from "./notification-settings.js";
import { approvalGatesSchema, budgetSchema, escalationSchema, slaSchema } from "./policy.js";
import { sandboxSchema } from "./sandbox.js";

const rounds = z.int().min(0).max(1000);

const globs = z.array(z.string().trim().min(1).max(1000)).max(1000);

const price = z.number().min(0);
const tokens = z.int().min(1);

const providerModelSchema = z.object({
  id: z.string().trim().min(1).max(500).describe("The model's id, as the provider knows it."),
  contextWindow: tokens
    .optional()
    .describe("Its context window, in tokens. Default: what the server says, or 128,000."),
  maxTokens: tokens.optional().describe("Its longest reply, in tokens. Default: 8,192, or 32,000 with reasoning."),
  input: z
    .array(z.enum(["text", "image"]))
    .optional()
    .describe("The kinds of input that it accepts. Default: only text."),
  reasoning: z.boolean().optional().describe("Whether it can reason."),
  cost: z
    .object({
      input: price.describe("For input."),
      output: price.describe("For output."),
      cacheRead: price.optional().describe("For reading the cache."),
      cacheWrite: price.optional().describe("For writing the cache."),
    })
    .optional()
    .describe("Its prices, in US dollars per million tokens."),
});

export const providerSchema = z.object(
  {
    api: z
      .string()
      .trim()
      .max(100)
      .optional()
      .describe(
        'The wire format: "openai-completions" (the default), "openai-responses", "anthropic-messages", "google-generative-ai" or "mistral-conversations".',
      ),
    baseUrl: z
      .string()
      .trim()
      .max(4096)
      .refine(isBaseUrl, 'is not an http or https URL. Write, for example, "http://127.0.0.1:8080/v1".')
      .optional()
      .describe("Its address, which a custom provider needs. May use ${NAME}."),
    /** Kept as written, `${NAME}` and all: only `resolveModel` reads the environment. */
    apiKey: z.string().max(16_384).optional().describe("Its key. Write ${NAME} to read it from the environment."),
    models: z
      .array(providerModelSchema)
      .max(1000)
      .default([])
      .describe("Its models. A custom provider that lists any refuses other ids."),
  },
  { error: ({ input }) => (typeof input === "string" ? keyAlone(input) : undefined) },
);
export type Provider = z.infer<typeof providerSchema>;

export const settingsSchema = z.object({
  orchestratorModel: modelRef
    .optional()
    .describe("The model that plans, audits, judges and answers questions. Default: the first agent's that has one."),
  orchestratorReasoning: reasoningLevel
    .optional()
    .describe('How hard that model thinks. Default: as for its first agent, or "medium".'),
  maxConcurrency: concurrency
    .optional()
    .describe("How many tasks run their agents or checks at once. Default: 4 with isolation, and 1 without."),
  maxRetries: rounds.default(3).describe("How often a failed task starts afresh."),
  maxFixAttempts: rounds.default(2).describe("How often an agent may fix failed checks before a retry."),
  maxQuestionRounds: rounds.default(2).describe("How many of a task's questions are answered."),
  maxResolutionAttempts: rounds
    .default(2)
    .describe("How often the model tries to unblock a task whose dependency failed."),
  audit: z.boolean().default(true).describe("Whether the orchestrator's model audits each finished task."),
  reviewers: z.int().min(1).max(15).default(3).describe("How many judges score an `llm_review`."),
  budget: budgetSchema.optional().describe("A cap on all spending in one UTC day."),
  approvalGates: approvalGatesSchema.optional().describe("Approvals before tasks start or complete."),
  escalationPolicy: escalationSchema.optional().describe("What to try when a task's retries run out."),
  sla: slaSchema.prefault({}).describe("How deadlines are enforced."),
  notifications: notificationsSchema.optional().describe("Which events are sent to people, and where."),
  isolation: z.enum(["none", "worktree"]).default("none").describe("Whether each task works in a checkout of its own."),
  sandbox: sandboxSchema
    .optional()
    .describe("Whether commands run in a sandbox: true (the default), false, or an object."),
  setup: z
    .string()
    .trim()
    .min(1)
    .max(100_000)
    .optional()
    .describe("A shell command that prepares each checkout. Needs isolation."),
  copyFiles: globs.optional().describe("Globs of ignored files to copy into each checkout. Needs isolation."),
  reuseCheckouts: z
    .boolean()
    .optional()
    .describe("Whether a finished task's checkout is cleaned and used again, with what `setup` made. Default: true."),
  protect: globs.optional().describe("Globs of files in which any change is flagged."),
  storage: z.enum(["file", "sqlite", "postgres"]).default("file").describe("Where state is stored."),
  databaseUrl: z.string().trim().max(4096).optional().describe("PostgreSQL's URL, or SQLite's file. May use ${NAME}."),
  databaseSchema: z
    .string()
    .regex(
      /^(?!pg_)[a-z_][a-z0-9_]{0,39}$/,
      "cannot name a schema. Use up to 40 small letters, digits and underscores.",
    )
    .optional()
    .describe('The PostgreSQL schema that holds this project. Default: "polpo".'),
  runners: z.enum(["local", "queue"]).default("local").describe("Whether agents run here, or on workers."),
  gitRemote: z
    .string()
    .regex(/^\w[\w./-]{0,99}$/, 'is not the name of a git remote. Write, for example, "origin".')
    .optional()
    .describe('The git remote through which work reaches workers. Default: "origin".'),
  leaseTimeout: durationSchema
    .optional()
    .describe("How long a worker or supervisor may be silent before it is replaced, from 1s to 1h. Default: 30s."),
  outageTimeout: durationSchema.prefault("15m").describe("How long to wait for a provider that is down."),
  taskTimeout: durationSchema.prefault("30m").describe("How long an agent may work on a task."),
  checkTimeout: durationSchema.prefault("10m").describe("How long a check, a judge or a hook may take."),
  staleThreshold: durationSchema
    .prefault("5m")
    .describe("How long a run may be silent before a warning. At twice this, it is killed."),
  tickInterval: durationSchema.prefault("5s").describe("How often the supervisor looks over everything."),
});
export type Settings = z.infer<typeof settingsSchema>;

const agents = z.array(agentSchema).max(1000).default([]);

const teamSchema = z.object({
  name: z.string().max(500).optional().describe("A label for readers."),
  description: z.string().max(10_000).optional().describe("A note for readers."),
  agents: agents.describe("The team's agents."),
});

const providerName = z
  .string()
  .max(100)
  .regex(/^[^\s:]+$/, "cannot name a provider. Leave out spaces and colons.");

/** The configuration as it is written. */
export const configFileSchema = z.object({
  agents: agents.describe("The agents. The first takes tasks that name none."),
  team: teamSchema.optional().describe("A group of further agents."),
  teams: z.array(teamSchema).max(100).default([]).describe("Several groups, each written like `team`."),
  providers: z
    .record(providerName, providerSchema)
    .default({})
    .describe("Model providers, by name. Built-in ones need no entry."),
  settings: settingsSchema.prefault({}).describe("The project's limits and policies."),
});

/** A loaded configuration: at least one agent, teams flattened, defaults applied. */
export interface Config {
  agents: [Agent, ...Agent[]];
  providers: Record<string, Provider>;
  settings: Settings & { maxConcurrency: number };
}

/** Throws where there is none, as in a project of ACP agents alone. */
export function orchestratorModelOf({ orchestratorModel }: Settings): string {
  if (orchestratorModel) return orchestratorModel;
  const message =
    'The orchestrator has no model, since no agent has one. Set settings.orchestratorModel to "provider:id".';
  throw new PolpoError("invalid_config", message);
}

/** For a provider that is given as its key. Only a variable's name is repeated. */
function keyAlone(written: string): string {
  const key = /^\$\{\w+\}$/.test(written.trim()) ? written.trim() : "...";
  return `is text, and must be an object. Write { "apiKey": "${key}" }.`;
}

/** With a `${NAME}` in it, only the start can be judged before the environment is read. */
function isBaseUrl(text: string): boolean {
  if (text.startsWith("${")) return true;
  return /^https?:\/\/\S+$/i.test(text) && (text.includes("${") || URL.canParse(text));
}
