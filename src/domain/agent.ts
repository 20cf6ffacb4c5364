import * as z from "zod";
import { TOOL_NAMES } from "./run.js";

export const modelRef = z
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

export const concurrency = z.int().min(1).max(10_000);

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
