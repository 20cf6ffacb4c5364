import { readFileSync } from "node:fs";
import type { Config, Settings } from "../domain/config.js";
import { mcpSecrets } from "../domain/mcp-servers.js";
import type { Env } from "../domain/model.js";
import type { ProjectPaths } from "../domain/paths.js";
import { secretValues } from "../domain/secrets.js";
import { expand } from "../llm/keys.js";
import { providerSecrets } from "../llm/models.js";
import { channelSecrets } from "../notifications/channels.js";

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

/** The password in the database's URL, as it is written and as it is meant. */
export function databaseSecrets(settings: Pick<Settings, "databaseUrl"> | undefined, env: Env): string[] {
  try {
    const url = expand(settings?.databaseUrl ?? "", "settings.databaseUrl", env);
    const password = /^[\w+]+:\/\/[^/:@]*:([^/]+)@/.exec(url)?.[1] ?? /[?&]password=([^&]+)/.exec(url)?.[1];
    // A password such as "postgres" is an everyday word too, and is hidden only within the URL.
    if (!password || /^[a-z]{1,10}$/.test(password)) return password ? [url] : [];
    return [url, password, decodeURIComponent(password)];
  } catch {
    return [];
  }
}

function storedToken({ token }: ProjectPaths): string[] {
  try {
    return secretValues({ TOKEN: readFileSync(token, "utf8") }, ["TOKEN"]);
  } catch {
    return [];
  }
}
