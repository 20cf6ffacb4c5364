import * as z from "zod";
import type { Env } from "./model.js";

/** With the value `off`, there is no sandbox unless the configuration asks for one. */
export const SANDBOX_VARIABLE = "POLPO_SANDBOX";

const paths = z
  .array(
    z
      .string()
      .trim()
      .min(1)
      .max(4096)
      .regex(/^[^*\0]*$/, "is a pattern. Name a folder or a file: all that is in a folder goes with it.")
      .regex(/^(?!~[^/])[^$]*$/, 'is not expanded by a shell. Write the path out, or start it with "~/".'),
  )
  .max(1000);

export const sandboxSchema = z.union(
  [
    z.boolean(),
    z.object({
      writable: paths.optional().describe("Further paths that commands may write to."),
      readable: paths.optional().describe("Hidden paths that commands may read."),
      network: z.boolean().optional().describe("Whether commands can reach the network. Default: true."),
    }),
  ],
  { error: 'must be true, false, or an object such as { "writable": ["~/data"], "network": false }.' },
);
export type SandboxSetting = z.infer<typeof sandboxSchema>;

/** What an agent's definition says of its sandbox. It names no machine, so it can go to a worker. */
export const agentSandboxSchema = z.object({
  sandbox: sandboxSchema.optional(),
  allowedPaths: z.array(z.string()).optional(),
});
export type AgentSandbox = z.infer<typeof agentSandboxSchema>;

/** What the configuration adds to the default sandbox. Paths are as they were written. */
export interface SandboxGrants {
  writable: string[];
  readable: string[];
  /** The agent's `allowedPaths`. Its commands may write where its file tools may. */
  allowed: string[];
  network: boolean;
  /** A database file of ours that lies outside the state's folder. */
  database?: string;
}

interface ProjectSandbox {
  sandbox?: SandboxSetting;
  storage?: string;
  databaseUrl?: string;
}

/** The agent's setting decides whether there is a sandbox, and its paths add to the project's. False for none. */
export function sandboxOf(settings: ProjectSandbox, agent: AgentSandbox | undefined, env: Env): SandboxGrants | false {
  if ((agent?.sandbox ?? settings.sandbox ?? env[SANDBOX_VARIABLE] !== "off") === false) return false;
  const given = [settings.sandbox, agent?.sandbox].filter((setting) => typeof setting === "object");
  const url = settings.storage === "sqlite" ? settings.databaseUrl : undefined;
  return {
    writable: given.flatMap(({ writable = [] }) => writable),
    readable: given.flatMap(({ readable = [] }) => readable),
    allowed: agent?.allowedPaths ?? [],
    network: given.findLast(({ network }) => network !== undefined)?.network ?? true,
    database: url?.replace(/\$\{(\w+)\}/g, (_, name) => env[name] ?? "").replace(/^(file|sqlite):(\/\/)?/i, ""),
  };
}
