import * as z from "zod";
import { durationSchema } from "./duration.js";
import { TOOL_NAMES } from "./run.js";

const modelRef = z
  .string()
  .trim()
  .max(500)
  .regex(/^[^\s:]+:\S+$/, 'is not of the form "provider:id". Write, for example, "openai:gpt-4o".');

/** An agent's name is also the name of its memory file. */
const agentName = z
  .string()
  .trim()
  .normalize()
  .max(64)
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]*$/u,
    'cannot name a file. Start with a letter or digit, and use only those, spaces, ".", "_" and "-".',
  );

const variableName = z
  .string()
  .trim()
  .max(256)
  .regex(/^[A-Za-z_]\w*$/, 'is not a variable\'s name. Write the name alone, such as "NPM_TOKEN", without its value.');

const concurrency = z.int().min(1).max(10_000);
const rounds = z.int().min(0).max(1000);

export const agentSchema = z.object({
  name: agentName.describe("Names the agent, and its memory file."),
  role: z.string().max(10_000).optional().describe('What the agent is, such as "Backend developer".'),
  model: modelRef.describe('The agent\'s model, as "provider:id".'),
  systemPrompt: z.string().max(200_000).optional().describe("Further standing instructions."),
  allowedTools: z.array(z.enum(TOOL_NAMES)).max(100).optional().describe("The tools it may use. Default: all."),
  allowedPaths: z
    .array(z.string().min(1).max(4096))
    .max(1000)
    .optional()
    .describe("Folders that its file tools may reach. Default: the project's."),
  env: z.array(variableName).max(1000).default([]).describe("Names of variables passed through to its commands."),
  maxTurns: z.int().min(1).max(100_000).default(150).describe("Model calls in one round of work."),
  maxConcurrency: concurrency.optional().describe("Tasks that it may work on at once."),
});
export type Agent = z.infer<typeof agentSchema>;

const price = z.number().min(0);
const tokens = z.int().min(1);

const providerModelSchema = z.object({
  id: z.string().trim().min(1).max(500).describe("The model's id, as the provider knows it."),
  contextWindow: tokens.optional().describe("Tokens that the model can take in."),
  maxTokens: tokens.optional().describe("Tokens in one reply."),
  cost: z
    .object({
      input: price.describe("US dollars per million input tokens."),
      output: price.describe("US dollars per million output tokens."),
      cacheRead: price.optional().describe("US dollars per million tokens read from the cache."),
      cacheWrite: price.optional().describe("US dollars per million tokens written to the cache."),
    })
    .optional()
    .describe("The model's prices."),
});

export const providerSchema = z.object({
  api: z.string().trim().max(100).optional().describe('The wire format, such as "openai-completions".'),
  baseUrl: z
    .string()
    .trim()
    .max(4096)
    .refine(isBaseUrl, 'is not an http or https URL. Write, for example, "http://127.0.0.1:8080/v1".')
    .optional()
    .describe("The provider's http or https address. ${NAME} reads an environment variable."),
  /** Kept as written, `${NAME}` and all: only `resolveModel` reads the environment. */
  apiKey: z.string().max(16_384).optional().describe("The key. Write ${NAME} to read it from the environment."),
  models: z.array(providerModelSchema).max(1000).default([]).describe("Limits and prices of its models."),
});
export type Provider = z.infer<typeof providerSchema>;

export const settingsSchema = z.object({
  orchestratorModel: modelRef.optional().describe("Classifies and answers questions. Default: the first agent's."),
  maxConcurrency: concurrency.default(4).describe("Agents at work at once."),
  maxRetries: rounds.default(3).describe("Full retries of a failed task."),
  maxFixAttempts: rounds.default(2).describe("Fix rounds after failed checks, before a full retry."),
  maxQuestionRounds: rounds.default(2).describe("Questions of a task that are answered."),
  outageTimeout: durationSchema.prefault("15m").describe("How long to wait for a provider that is down."),
  taskTimeout: durationSchema.prefault("30m").describe("How long an agent may work on a task."),
  checkTimeout: durationSchema.prefault("10m").describe("How long an expectation's command may run."),
  staleThreshold: durationSchema.prefault("5m").describe("Silence before a warning. At twice this, the run is killed."),
  tickInterval: durationSchema.prefault("5s").describe("How often the supervisor looks over everything."),
});
export type Settings = z.infer<typeof settingsSchema>;

const agents = z.array(agentSchema).max(1000).default([]);

const teamSchema = z.object({
  name: z.string().max(500).optional().describe("A label for readers of this file."),
  description: z.string().max(10_000).optional().describe("A note for readers of this file."),
  agents: agents.describe("The team's agents."),
});

const providerName = z
  .string()
  .max(100)
  .regex(/^[^\s:]+$/, "cannot name a provider. Leave out spaces and colons.");

/** The configuration as it is written. */
export const configFileSchema = z.object({
  agents: agents.describe("The agents. The first is the default for tasks."),
  team: teamSchema.optional().describe("A group of further agents."),
  teams: z.array(teamSchema).max(100).default([]).describe("Groups of further agents."),
  providers: z.record(providerName, providerSchema).default({}).describe("Custom providers, by name."),
  settings: settingsSchema.prefault({}).describe("Limits and timing."),
});

/** A loaded configuration: at least one agent, teams flattened, defaults applied. */
export interface Config {
  agents: [Agent, ...Agent[]];
  providers: Record<string, Provider>;
  settings: Settings & { orchestratorModel: string };
}

/** With a `${NAME}` in it, only the start can be judged before the environment is read. */
function isBaseUrl(text: string): boolean {
  if (text.startsWith("${")) return true;
  return /^https?:\/\/\S+$/i.test(text) && (text.includes("${") || URL.canParse(text));
}
