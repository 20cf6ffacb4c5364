import { resolve } from "node:path";
import { consultantOf } from "../domain/config/acp.js";
import type { Config } from "../domain/config/config.js";
import { mcpSecrets } from "../domain/config/mcp-servers.js";
import type { Env } from "../domain/config/model.js";
import type { ProjectPaths } from "../domain/config/paths.js";
import { sandboxOf } from "../domain/config/sandbox.js";
import { commandEnv, secretValues } from "../domain/config/secrets.js";
import type { RunConfig, RunSecrets } from "../domain/runs/run.js";
import type { RunRequest } from "../domain/runs/run-request.js";
import { PolpoError } from "../lib/errors.js";
import { portOf } from "../lib/task-port.js";
import { resolveModel } from "../llm/models.js";
import { environmentSection, paragraphs } from "../llm/prompts/sections.js";
import { repositoryAround } from "../workspace/probe.js";
import { confine } from "../workspace/sandbox/index.js";
import { acpLaunch, homeFor } from "./acp/launch.js";
import { acpSecrets } from "./acp/sign-in.js";
import { mcpLaunches } from "./mcp/launches.js";

export interface PreparedRun {
  config: RunConfig;
  secrets: RunSecrets;
}

/** The machine that takes up a run request. */
export interface Host {
  config: Config;
  env: Env;
  paths: ProjectPaths;
  /** Values to keep out of everything that is stored. */
  secrets: string[];
}

/** Fills a request in with the host's folders, model settings and keys. Throws `invalid_config` for what it lacks. */
export async function prepareRun(request: RunRequest, host: Host, cwd: string): Promise<PreparedRun> {
  const { agent: named, model: ref, readOnly, passEnv, label, ...rest } = request;
  const { config, env, paths } = host;
  const agent = typeof named === "string" ? config.agents.find(({ name }) => name === named) : named;
  if (!agent) throw new PolpoError("invalid_config", `${paths.config} has no agent "${named}". Add it there.`);
  const model = ref === undefined ? undefined : await resolveModel(ref, config.providers, env, agent.reasoning);
  const allowedPaths = (agent.allowedPaths ?? ["."]).map((path) => resolve(cwd, path));
  const repository = agent.allowedPaths ? undefined : repositoryAround(cwd);
  const POLPO_PORT = String(await portOf(request.taskId));
  const place = { cwd, env: { ...commandEnv(env, passEnv, request.taskId), POLPO_PORT } };
  const purpose = readOnly ? "read" : "work";
  const confined = confine(paths, place, sandboxOf(config.settings, agent, env), purpose);
  const home = homeFor(paths.dir, request.sessionId, env);
  const occasion = { purpose, home, cwd, sharesFolder: cwd === paths.dir, env, policy: confined.policy } as const;
  const program = agent.acp ? acpLaunch({ ...agent, acp: agent.acp }, occasion) : undefined;
  // A team's agent is not in the configuration.
  const own = [...secretValues(env, passEnv), ...mcpSecrets(agent.mcpServers, env), ...acpSecrets(agent.acp, env)];
  const runsCommands = agent.acp !== undefined || rest.tools.includes("bash");
  const commands = runsCommands
    ? { hasNetwork: confined.policy?.network ?? true, isReadOnly: purpose === "read" }
    : undefined;
  const machine = { platform: process.platform, arch: process.arch, commands };
  const taskPrompt = paragraphs(rest.taskPrompt, environmentSection(new Date(), machine));
  return {
    config: { ...rest, taskPrompt, projectDir: paths.dir, cwd, model: model?.spec, allowedPaths, repository },
    secrets: {
      apiKey: model?.apiKey,
      toolEnv: confined.env,
      sandbox: program?.policy ?? confined.policy,
      redact: [...new Set([...host.secrets, ...own])],
      mcpServers: mcpLaunches(agent, cwd, env),
      acp: program && { ...program.launch, consultant: consultantOf(config)?.preset },
    },
  };
}
