import * as z from "zod";
import { PolpoError } from "../../lib/errors.js";
import { nearest } from "../../lib/suggest.js";
import { mcpGroupOf, namesMcpServer, TOOL_NAMES } from "../runs/run.js";
import { acpName, acpSchema } from "./acp.js";
import { mcpServersSchema } from "./mcp-servers.js";
import { REASONING_LEVELS } from "./model.js";
import { sandboxSchema } from "./sandbox.js";

export const modelRef = z
  .string()
  .trim()
  .max(500)
  .regex(/^[^\s:]+:\S+$/, 'is not of the form "provider:id". Write, for example, "openai:gpt-6.2-sol".');

export const reasoningLevel = z.enum(REASONING_LEVELS);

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

const toolName = z
  .string()
  .trim()
  .max(64)
  .regex(new RegExp(`^(${TOOL_NAMES.join("|")}|mcp__[\\w-]+)$`), {
    error({ input }) {
      const meant = nearest(String(input), [...TOOL_NAMES]);
      const fix = meant
        ? `Did you mean "${meant}"?`
        : `Use ${TOOL_NAMES.join(", ")}, mcp__<server> or mcp__<server>__<tool>.`;
      return `${JSON.stringify(String(input).slice(0, 64))} is not known. ${fix}`;
    },
  })
  .meta({ examples: [...TOOL_NAMES] });

export const concurrency = z.int().min(1).max(10_000);

export const workerLabel: z.ZodString = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,39}$/, "cannot be a label. Use up to 40 letters, digits, hyphens and underscores.");

const agentFields = z.object({
  name: agentName.describe("A unique name, which its memory file also gets."),
  role: z.string().max(10_000).optional().describe('What the agent is, such as "Backend developer".'),
  model: modelRef.optional().describe('The agent\'s model, as "provider:id". Required, unless it has "acp".'),
  reasoning: reasoningLevel.optional().describe('How hard its model thinks, if it can. Default: "medium".'),
  acp: acpSchema
    .optional()
    .describe("A coding agent to use instead of the built-in one: a preset's name, or an object."),
  systemPrompt: z.string().max(200_000).optional().describe("Further standing instructions."),
  allowedTools: z
    .array(toolName)
    .max(200)
    .optional()
    .describe(`The tools it may use: ${TOOL_NAMES.join(", ")}, mcp__<server> or mcp__<server>__<tool>. Default: all.`),
  allowedPaths: z
    .array(z.string().min(1).max(4096))
    .max(1000)
    .optional()
    .describe("Folders that its file tools may reach. Default: the project's."),
  sandbox: sandboxSchema.optional().describe("Overrides settings.sandbox. The paths of both apply."),
  env: z.array(variableName).max(1000).default([]).describe("Names of environment variables that its commands get."),
  maxTurns: z
    .int()
    .min(1)
    .max(100_000)
    .default(150)
    .describe("The most model calls in one round of work. With `acp`, tool calls and replies count."),
  maxConcurrency: concurrency.optional().describe("How many tasks it may work on at once."),
  workerLabel: workerLabel.optional().describe("Only workers with this label take its runs and checks."),
  mcpServers: mcpServersSchema.optional().describe("MCP servers whose tools it gets, by name."),
});

export const agentSchema = agentFields.superRefine(checkEngine).superRefine(checkAllowedTools);
export type Agent = z.infer<typeof agentFields>;

/** The agent's model, or the name of its ACP program. */
export function engineOf({ model, acp }: Agent): string {
  return model ?? (acp ? acpName(acp) : "");
}

export function cannotReason(agent: string, model: string): string {
  return `${model} cannot reason, so the "reasoning" of agent "${agent}" has no effect.`;
}

/** `source` is what named the model. */
export function modelRefused(agent: Agent, model: string, source: string): PolpoError {
  const message = `${source} names the model ${model} for "${agent.name}", an ACP agent, which chooses its own. Name another agent, or no model.`;
  return new PolpoError("invalid_input", message);
}

function checkEngine({ model, reasoning, acp, allowedTools, mcpServers = {} }: Agent, context: z.RefinementCtx): void {
  const problem = (message: string, ...path: string[]) => context.addIssue({ code: "custom", path, message });
  if (!acp && !model)
    problem(
      'is missing. Write "model": "provider:id", such as "anthropic:claude-sonnet-5-6", or give the agent "acp".',
      "model",
    );
  if (!acp) return;
  if (model)
    problem(
      'does not go with "acp": the program chooses its model. Use acp.model with a preset, or else acp.args.',
      "model",
    );
  if (reasoning) problem('does not go with "acp": the program has its own setting. Use acp.args.', "reasoning");
  if (allowedTools)
    problem('does not go with "acp": the program has its own tools. Use acp.permissions.', "allowedTools");
  for (const [name, server] of Object.entries(mcpServers)) {
    for (const key of ["cwd", "timeoutMs"] as const) {
      if (server[key] !== undefined)
        problem("cannot be passed on to an ACP program. Remove it.", "mcpServers", name, key);
    }
  }
}

function checkAllowedTools({ allowedTools, mcpServers = {} }: Agent, context: z.RefinementCtx): void {
  if (!allowedTools) return;
  const servers = Object.keys(mcpServers);
  const problem = (message: string) => context.addIssue({ code: "custom", path: ["allowedTools"], message });
  for (const tool of allowedTools) {
    if (!tool.startsWith("mcp__") || servers.some((server) => namesMcpServer(tool, server))) continue;
    problem(`has "${tool}", which belongs to none of the agent's mcpServers. Add the server, or remove the entry.`);
  }
  for (const server of servers) {
    if (allowedTools.some((tool) => namesMcpServer(tool, server))) continue;
    problem(`allows no tool of the MCP server "${server}". Add "${mcpGroupOf(server)}", or remove the server.`);
  }
}
