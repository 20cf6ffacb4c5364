import * as z from "zod";
import { agentSchema } from "../../domain/config/agent.js";
import { type Config, configFileSchema } from "../../domain/config/config.js";
import { unknownForms } from "../../domain/config/mcp-servers.js";
import type { ProjectPaths } from "../../domain/config/paths.js";
import { messageOf, PolpoError, systemCode } from "../../lib/errors.js";
import { parseJson } from "./json.js";
import { formatPath, type Path, quote, Report, suggestion } from "./report.js";
import { checkStorage } from "./storage.js";
import { readTextFile, withoutFence } from "./text.js";
import { validate } from "./validate.js";

const MAX_CONFIG_BYTES = 2 ** 20;

export type ConfigInput = z.input<typeof configFileSchema>;

export interface LoadedConfig {
  config: Config;
  warnings: string[];
}

/** Reads a project's `polpo.json`. Throws `not_initialized` if there is none, and otherwise `invalid_config`. */
export function loadConfig(paths: ProjectPaths): LoadedConfig {
  const text = readConfigText(paths.config);
  const report = new Report("configuration", { path: paths.config, text });
  return check(parseJson(text, report), report);
}

/** Reads a configuration given as a value. Throws `invalid_config`. */
export function parseConfig(value: unknown): LoadedConfig {
  return check(value, new Report("configuration"));
}

function readConfigText(path: string): string {
  try {
    return withoutFence(readTextFile(path, MAX_CONFIG_BYTES));
  } catch (error) {
    const cause = error instanceof Error ? error.cause : undefined;
    if (systemCode(cause) === "ENOENT" || systemCode(cause) === "ENOTDIR") {
      throw new PolpoError("not_initialized", `There is no ${path}. Run \`polpo init\` to create it.`);
    }
    throw new PolpoError("invalid_config", messageOf(error), { cause });
  }
}

const named = z.object({ agents: z.array(z.object({ name: agentSchema.shape.name })).default([]) });
/** Just the agents' names, so that they are checked even when something else is wrong. */
const rosterSchema = named.extend({ team: named.optional(), teams: z.array(named).default([]) });

function check(value: unknown, report: Report): LoadedConfig {
  const { data, normalized } = validate(configFileSchema, value, report);
  const roster = data ?? rosterSchema.safeParse(normalized).data;
  if (roster) checkNames(placedAgents(roster), report);
  for (const { agent, path } of data ? placedAgents(data) : []) {
    for (const form of unknownForms(agent.mcpServers))
      report.problem([...path, "mcpServers", ...form.path], form.message);
  }
  if (data) checkFallbacks(data, report);
  if (data) checkStorage(data.settings, normalized, report);
  if (data) checkLabels(data, report);
  if (data) checkPreparation(data.settings, report);
  const file = report.accept(data);
  const [head, ...others] = placedAgents(file).map(({ agent }) => agent);
  const first = report.accept(head);
  const { team, teams, ...rest } = file;
  const orchestratorModel = file.settings.orchestratorModel ?? [first, ...others].find(({ model }) => model)?.model;
  const sharesModel = [first, ...others].find(({ model }) => model === orchestratorModel);
  const isolation = file.settings.runners === "queue" ? "worktree" : file.settings.isolation;
  const settings = {
    ...file.settings,
    orchestratorModel,
    orchestratorReasoning: file.settings.orchestratorReasoning ?? sharesModel?.reasoning,
    isolation,
    // Tasks that share a folder would undo each other's work.
    maxConcurrency: file.settings.maxConcurrency ?? (isolation === "none" ? 1 : 4),
  };
  return { config: { ...rest, agents: [first, ...others], settings }, warnings: report.warnings() };
}

function placedAgents<A>(file: {
  agents: A[];
  team?: { agents: A[] };
  teams: { agents: A[] }[];
}): { agent: A; path: Path }[] {
  const place = (agents: A[], ...path: PropertyKey[]) =>
    agents.map((agent, index) => ({ agent, path: [...path, "agents", index] }));
  return [
    ...place(file.agents),
    ...place(file.team?.agents ?? [], "team"),
    ...file.teams.flatMap((team, index) => place(team.agents, "teams", index)),
  ];
}

function checkNames(agents: { agent: { name: string }; path: Path }[], report: Report): void {
  if (agents.length === 0) {
    report.problem(["agents"], 'needs at least one agent, such as { "name": "dev", "model": "provider:id" }.');
  }
  const seen = new Map<string, Path>();
  for (const { agent, path } of agents) {
    // Names become file names, and some file systems ignore case.
    const name = agent.name.toLowerCase();
    const first = seen.get(name);
    if (!first) seen.set(name, path);
    else report.problem([...path, "name"], `${quote(agent.name)} is a duplicate of ${formatPath(first)}. Rename one.`);
  }
}

function checkPreparation(settings: z.infer<typeof configFileSchema>["settings"], report: Report): void {
  if (settings.isolation !== "none" || settings.runners === "queue") return;
  for (const key of ["setup", "copyFiles", "reuseCheckouts"] as const) {
    const value = settings[key];
    if (typeof value !== "boolean" && !value?.length) continue;
    report.problem(
      ["settings", key],
      'prepares checkouts, and there are none. Set isolation to "worktree", or remove it.',
    );
  }
}

function checkLabels(file: z.infer<typeof configFileSchema>, report: Report): void {
  for (const { agent, path } of file.settings.runners === "queue" ? [] : placedAgents(file)) {
    if (agent.workerLabel) report.warn([...path, "workerLabel"], () => 'has no effect until runners is "queue".');
  }
}

function checkFallbacks(file: z.infer<typeof configFileSchema>, report: Report): void {
  const names = placedAgents(file).map(({ agent }) => agent.name);
  file.settings.escalationPolicy?.steps.forEach((step, index) => {
    if (step.action !== "fallback" || step.agent === undefined || names.includes(step.agent)) return;
    report.problem(
      ["settings", "escalationPolicy", "steps", index, "agent"],
      `${quote(step.agent)} is an unknown agent. ${suggestion(step.agent, names)}`,
    );
  });
}
