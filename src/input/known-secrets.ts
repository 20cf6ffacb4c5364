import { readFileSync } from "node:fs";
import type { Config } from "../domain/config.js";
import { mcpSecrets } from "../domain/mcp-servers.js";
import type { Env } from "../domain/model.js";
import type { ProjectPaths } from "../domain/paths.js";
import { secretValues } from "../domain/secrets.js";
import { providerSecrets } from "../llm/models.js";
import { channelSecrets } from "../notifications/channels.js";
import { databaseSecrets } from "./storage.js";

/** Every value that is kept out of what is stored, logged or sent to a model. */
export function knownSecrets({ config, env, paths }: { config?: Config; env: Env; paths: ProjectPaths }): string[] {
  const agents = config?.agents ?? [];
  return [
    ...providerSecrets(config?.providers ?? {}, env),
    ...channelSecrets(config?.settings.notifications, env),
    ...agents.flatMap((agent) => mcpSecrets(agent.mcpServers, env)),
    ...secretValues(env, ["POLPO_TOKEN", "PGPASSWORD", ...agents.flatMap((agent) => agent.env)]),
    ...databaseSecrets(config?.settings, env),
    ...storedToken(paths),
  ];
}

function storedToken({ token }: ProjectPaths): string[] {
  try {
    return secretValues({ TOKEN: readFileSync(token, "utf8") }, ["TOKEN"]);
  } catch {
    return [];
  }
}
