import { isDeepStrictEqual } from "node:util";
import type { Config } from "../domain/config.js";
import { resolveModel } from "../llm/models.js";
import type { Core } from "./core.js";
import { Outbox } from "./outbox.js";

/** Takes a new configuration, unless unfinished work could not go on under it. Resolves with whether it differed. */
export async function reconfigure(core: Core, config: Config): Promise<boolean> {
  if (isDeepStrictEqual(config, core.config)) return false;
  await checkUnfinished(core, config);
  await core.exclusive(async () => {
    const isSameOutbox = isDeepStrictEqual(config.settings.notifications, core.config.settings.notifications);
    if (!isSameOutbox) await core.outbox.close();
    core.adopt(config);
    core.supervisor.send({ type: "CONFIGURE", tickInterval: config.settings.tickInterval });
    if (isSameOutbox) return;
    await core.writer.settled();
    core.outbox = new Outbox(core);
    await core.outbox.load();
    if (core.supervisingSince) await core.outbox.start();
  });
  core.log("info", "The configuration was read again.");
  core.wake();
  return true;
}

async function checkUnfinished(core: Core, config: Config): Promise<void> {
  const models = new Set<string>();
  for (const { snapshot } of core.board.liveRecords()) {
    const { spec } = snapshot.context;
    const agent = [...core.missions.teamOf(spec.missionId), ...config.agents].find(
      ({ name }) => name === spec.assignTo,
    );
    if (agent) models.add(agent.model).add(config.settings.orchestratorModel);
    else if (core.agentOf(spec))
      throw new Error(`"${spec.title}" still needs the agent "${spec.assignTo}". Keep it until that task ends.`);
  }
  for (const ref of models) await resolveModel(ref, config.providers, core.ports.env);
}
