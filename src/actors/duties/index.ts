import { fromPromise, type PromiseActorLogic } from "xstate";
import { oneLine } from "../../domain/text.js";
import type { Duty } from "../../machines/supervisor.js";
import type { Core } from "../core.js";
import { checkHealth } from "./check-health.js";
import { collectResults } from "./collect-results.js";
import { spawnReady } from "./spawn-ready.js";

/** Each duty works from what is stored, so it does no harm to run one too often, and no hint is ever needed. */
const DUTIES: Record<Duty, (core: Core) => void | Promise<void>> = {
  collectResults,
  assess,
  retryOrFix,
  spawnReady: (core) => core.schedules.fire().then(() => spawnReady(core)),
  checkHealth,
  resolveDeadlocks,
  recoverOrphans,
  concludeMissions,
};

export function dutyActors(core: Core): Record<Duty, PromiseActorLogic<void, undefined>> {
  const actors = Object.entries(DUTIES).map(([name, duty]) => [
    name,
    fromPromise<void, undefined>(() =>
      core
        .exclusive(() => (core.supervisingSince && core.ports.holdsLock() ? duty(core) : undefined))
        .catch((error) => core.complain(name, error)),
    ),
  ]);
  return Object.fromEntries(actors);
}

function assess({ tasks }: Core): void {
  for (const record of tasks.in({ review: "queued" })) tasks.tell(record, { type: "ASSESS" });
}

function retryOrFix({ tasks }: Core): void {
  for (const record of [...tasks.in({ execution: "setback" }), ...tasks.in({ review: "setback" })]) {
    tasks.tell(record, { type: "RETRY_OR_FIX" });
  }
}

/** Failure flows down the graph, with its first cause named all the way. */
function resolveDeadlocks({ board, tasks }: Core): void {
  const told = new Set<string>();
  const untold = () => board.blocked().filter(({ id }) => !told.has(id));
  for (let blocked = untold(); blocked.length > 0; blocked = untold()) {
    for (const record of blocked) {
      told.add(record.id);
      const cause = board.dependenciesOf(record.snapshot.context.spec).find(({ status }) => status === "failed");
      const { code, message: why = "" } = cause?.failure ?? {};
      const message = code === "dependency_failed" ? why : `"${cause?.title}" failed (${code}): ${oneLine(why, 300)}`;
      tasks.tell(record, { type: "FAIL", failure: { code: "dependency_failed", message } });
    }
  }
}

/** A stubborn process takes a while to end, so the round does not wait for this. */
function recoverOrphans(core: Core): void {
  const { launcher, workspaces } = core.ports;
  const owned = new Set(core.board.inPlay().flatMap((record) => record.snapshot.context.run?.id ?? []));
  const chores = Promise.all([launcher.sweep(owned), core.runs.reconcile(), workspaces.reapChecks()]);
  core.track(chores).catch((error) => core.complain("recoverOrphans", error));
}

function concludeMissions({ missions, tasks, board }: Core): void {
  missions.report();
  missions.prune();
  tasks.prune();
  board.prune((id) => missions.isActive(id));
}
