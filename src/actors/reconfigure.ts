import { isDeepStrictEqual } from "node:util";
import type { Config } from "../domain/config/config.js";
import { lowersCap } from "../domain/spend/allowance.js";
import { resolveModel } from "../llm/models.js";
import { knownSecrets } from "../services/secrets.js";
import type {
  Agents,
  Logger,
  MissionPool,
  Outbox,
  Project,
  Secrets,
  Supervisor,
  TaskIndex,
  WorkQueue,
  Writer,
} from "./parts.js";

export type ReconfigureDeps = {
  project: Project;
  secrets: Secrets;
  log: Logger;
  writer: Writer;
  work: WorkQueue;
  supervisor: Supervisor;
  agents: Agents;
  taskIndex: TaskIndex;
  missions: MissionPool;
  outbox: Outbox;
};

const FIXED_AT_START = ["storage", "databaseUrl", "databaseSchema", "runners", "gitRemote", "leaseTimeout"];

/** Takes a new configuration, unless unfinished work could not go on under it. Resolves with whether it differed. */
export async function reconfigure(deps: ReconfigureDeps, config: Config): Promise<boolean> {
  if (isDeepStrictEqual(config, deps.project.config)) return false;
  const changes = changedKeys(deps.project.config, config);
  const fixed = changes.find((key) => FIXED_AT_START.includes(key));
  if (fixed) throw new Error(`settings.${fixed} cannot change under a running supervisor. Restart it.`);
  await checkUnfinished(deps, config);
  await deps.work.exclusive(async () => {
    const isSameOutbox = isDeepStrictEqual(config.settings.notifications, deps.project.config.settings.notifications);
    if (!isSameOutbox) await deps.outbox.close();
    deps.project.config = config;
    deps.secrets.add(knownSecrets(deps.project));
    deps.supervisor.send({ type: "CONFIGURE", tickInterval: config.settings.tickInterval });
    if (isSameOutbox) return;
    await deps.writer.settled();
    await deps.outbox.load();
    if (deps.supervisor.since) await deps.outbox.start();
  });
  deps.log.info(`The configuration was read again. Changed: ${changes.join(", ")}.`);
  deps.supervisor.wake();
  return true;
}

async function checkUnfinished(deps: ReconfigureDeps, config: Config): Promise<void> {
  const { project, missions } = deps;
  const refsOf = ({ agents, settings }: Config) => [settings.orchestratorModel, ...agents.map(({ model }) => model)];
  // A model that is named anew must work. One that was already out of use for want of a key may stay so.
  const models = new Set(refsOf(config).filter((ref) => !refsOf(project.config).includes(ref)));
  for (const { snapshot } of deps.taskIndex.liveRecords()) {
    const { spec } = snapshot.context;
    const agent = [...missions.teamOf(spec.missionId), ...config.agents].find(({ name }) => name === spec.assignTo);
    if (agent) models.add(agent.model).add(config.settings.orchestratorModel);
    else if (deps.agents.of(spec))
      throw new Error(`"${spec.title}" still needs the agent "${spec.assignTo}". Keep it until that task ends.`);
  }
  if (config.settings.runners === "queue") return;
  for (const ref of models) if (ref) await resolveModel(ref, config.providers, project.env);
}

/** The new configuration with the old one's gates and cap, where it drops a gate or raises the cap. Else undefined. */
export function withSafeguardsKept({ settings: old }: Config, config: Config): Config | undefined {
  const { approvalGates = [], budget } = config.settings;
  const dropsGate = old.approvalGates?.some((gate) => !approvalGates.some((kept) => isDeepStrictEqual(kept, gate)));
  const raisesCap = lowersCap(budget, old.budget);
  if (!dropsGate && !raisesCap) return undefined;
  const kept = { ...(dropsGate && { approvalGates: old.approvalGates }), ...(raisesCap && { budget: old.budget }) };
  return { ...config, settings: { ...config.settings, ...kept } };
}

function changedKeys(old: Config, config: Config): string[] {
  const flat = ({ settings, ...rest }: Config): Record<string, unknown> => ({ ...rest, ...settings });
  const [before, after] = [flat(old), flat(config)];
  return Object.keys({ ...before, ...after }).filter((key) => !isDeepStrictEqual(before[key], after[key]));
}
