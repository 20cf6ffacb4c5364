// An agent that is a program of its own, spoken to through the Agent Client Protocol.
import * as z from "zod";
import { nearest } from "../../lib/suggest.js";
import { ACP_PRESETS, type AcpPresetName } from "../runs/acp-preset-names.js";
import { ACP_RULES, ACP_TOOL_KINDS, type AcpLaunch } from "../runs/run.js";

const rule = z.enum(ACP_RULES);
const text = z
  .string()
  .max(10_000)
  .regex(/^[^\0]*$/, "holds a NUL character. Remove it.");
const CHANGES_FILES = ["edit", "delete", "move"];

const programSchema = z
  .object({
    preset: z.enum(ACP_PRESETS).optional().describe("A known agent, whose command and sign-in are built in."),
    model: text.trim().min(1).optional().describe("With a preset: the model, as that program names it."),
    mode: text.trim().min(1).optional().describe("The session's mode, as the program names it."),
    command: text.min(1).optional().describe("The program to start, in the task's folder. No shell reads it."),
    args: z.array(text).max(1000).default([]).describe("The program's arguments."),
    permissions: z
      .partialRecord(z.enum(["default", ...ACP_TOOL_KINDS]), rule)
      .optional()
      .describe(
        `The answer to its requests (${ACP_RULES.join(", ")}), by kind of tool or "default". Default: allow, but ask for switch_mode.`,
      ),
  })
  .superRefine(({ preset, command, model }, context) => {
    const problem = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
    if (preset) return;
    if (!command) problem("command", `is missing. Name the program, or a "preset": ${ACP_PRESETS.join(", ")}.`);
    else if (model) problem("model", 'needs a "preset". Give any other program its model in "args".');
  });
export type AcpProgram = z.infer<typeof programSchema>;

const presetName = z
  .string()
  .trim()
  .toLowerCase()
  .refine((name) => ACP_PRESETS.some((known) => known === name), {
    error({ input }) {
      const meant = nearest(String(input), [...ACP_PRESETS]);
      const fix = meant ? `Did you mean "${meant}"?` : `Use ${ACP_PRESETS.join(", ")}, or { "command": "..." }.`;
      return `is not a known agent. ${fix}`;
    },
  })
  .meta({ enum: [...ACP_PRESETS] });

export const acpSchema = z.union([presetName, programSchema], {
  error: `must be one of ${ACP_PRESETS.join(", ")}, or an object with "preset" or "command".`,
});
export type Acp = z.infer<typeof acpSchema>;

/** The long form of the setting. */
export function programOf(acp: Acp): AcpProgram {
  return typeof acp === "string" ? { preset: ACP_PRESETS.find((name) => name === acp), args: [] } : acp;
}

/** A rule for every kind of tool. */
export function acpRules(
  { permissions = {} }: Pick<AcpProgram, "permissions">,
  readOnly?: boolean,
): AcpLaunch["rules"] {
  const otherwise = permissions.default ?? "allow";
  const rules = ACP_TOOL_KINDS.map((kind) => {
    if (readOnly && CHANGES_FILES.includes(kind)) return [kind, "deny"];
    // Another mode may be one in which the program no longer asks.
    const inherited = kind === "switch_mode" && otherwise === "allow" ? "ask" : otherwise;
    return [kind, permissions[kind] ?? inherited];
  });
  return Object.fromEntries(rules);
}

/** Stands where a model's name would: in listings, in the ledger and for hooks. */
export function acpName(acp: Acp): string {
  const { preset, command = "" } = programOf(acp);
  return `acp:${preset ?? command.split("/").at(-1)}`;
}

/** The agent that stands in for the orchestrator's model, where there is none. */
export function consultantOf<Agent extends { acp?: Acp }>(config: {
  agents: Agent[];
  settings: { orchestratorModel?: string };
}): { agent: Agent & { acp: Acp }; preset: AcpPresetName } | undefined {
  for (const agent of config.settings.orchestratorModel ? [] : config.agents) {
    const preset = agent.acp && programOf(agent.acp).preset;
    if (agent.acp && preset) return { agent: { ...agent, acp: agent.acp }, preset };
  }
  return undefined;
}
