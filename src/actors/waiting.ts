import { DISK, type ProviderWait } from "../domain/spend.js";
import { hasEnded, type TaskRecord } from "../domain/task.js";
import { oneLine } from "../domain/text.js";
import type { Core } from "./core.js";
import { isIn } from "./task-pool.js";

const NO_SUPERVISOR = "a supervisor: none is running. Start one with `polpo run`";

/** Why an unfinished task is not moving, to follow "waiting on". Undefined while it is. */
export function waitingOn(core: Core, record: TaskRecord): string | undefined {
  if (hasEnded(record.status)) return undefined;
  const { approval, run } = record.snapshot.context;
  if (approval) return `a person (approval ${approval.id}): ${approval.reason}`;
  if (core.writer.trouble && core.supervisingSince) return `storage: ${core.writer.trouble}`;
  if (record.status === "pending") return dependencies(core, record) ?? slot(core, record);

  const state = run && core.runs.sighting(run.id).state;
  const isWorking = state?.runner && !state.result && core.ports.launcher.isAlive(state.runner);
  const wait = core.waits.of(record.id) ?? (isWorking ? state.status?.waiting : undefined);
  if (wait) return describeWait(wait);
  if (core.supervisingSince || (isWorking && record.status === "execution")) return undefined;
  return isIn(record, { execution: "paused" }) ? `${NO_SUPERVISOR} (its agent is paused)` : NO_SUPERVISOR;
}

function dependencies(core: Core, record: TaskRecord): string | undefined {
  const unmet = core.board.dependenciesOf(record.snapshot.context.spec).filter(({ status }) => status !== "done");
  if (unmet.length === 0) return undefined;
  const named = unmet.slice(0, 3).map(({ title, status }) => `"${title}" (${status})`);
  const more = unmet.length > named.length ? ` and ${unmet.length - named.length} more` : "";
  return `${unmet.length === 1 ? "its dependency" : "its dependencies"} ${named.join(", ")}${more}`;
}

function slot(core: Core, record: TaskRecord): string {
  if (!core.supervisingSince) return NO_SUPERVISOR;
  const { assignTo } = record.snapshot.context.spec;
  const limit = core.findAgent(assignTo)?.maxConcurrency;
  const held = limit && core.board.inPlay().filter((other) => other.snapshot.context.spec.assignTo === assignTo).length;
  return held && held >= limit
    ? `a free slot of agent "${assignTo}" (its maxConcurrency is ${limit})`
    : `a free slot (maxConcurrency is ${core.config.settings.maxConcurrency})`;
}

function describeWait({ provider, until, reason }: ProviderWait): string {
  if (provider === DISK) return `storage: ${oneLine(reason, 300)}`;
  return `provider "${provider}" until ${new Date(until).toISOString()}: ${oneLine(reason, 300)}`;
}
