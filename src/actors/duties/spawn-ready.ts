import type { Settings } from "../../domain/config.js";
import type { TaskLimits, TaskRecord, TaskSpec } from "../../domain/task.js";
import type { Core } from "../core.js";

export function spawnReady(core: Core): void {
  const { board, tasks, config } = core;
  for (const record of tasks.in({ execution: "paused" })) tasks.tell(record, { type: "RESUME" });

  const holders = board.inPlay().map((record) => specOf(record).assignTo);
  if (holders.length >= config.settings.maxConcurrency) return;
  const heldBy = new Map<string, number>();
  const hold = (agent: string) => heldBy.set(agent, (heldBy.get(agent) ?? 0) + 1);
  holders.forEach(hold);

  let free = config.settings.maxConcurrency - holders.length;
  for (const record of board.ready().sort(byPriority)) {
    const spec = specOf(record);
    const limit = core.findAgent(spec.assignTo)?.maxConcurrency ?? Number.POSITIVE_INFINITY;
    if ((heldBy.get(spec.assignTo) ?? 0) >= limit) continue;
    tasks.tell(record, { type: "START", limits: limitsFor(spec, config.settings) });
    hold(spec.assignTo);
    if (--free === 0) return;
  }
}

function byPriority(a: TaskRecord, b: TaskRecord): number {
  return specOf(b).priority - specOf(a).priority || (a.id < b.id ? -1 : 1);
}

function limitsFor(spec: TaskSpec, settings: Settings): TaskLimits {
  return {
    maxRetries: spec.maxRetries ?? settings.maxRetries,
    maxFixAttempts: settings.maxFixAttempts,
    maxQuestionRounds: settings.maxQuestionRounds,
    timeoutMs: spec.maxDuration ?? settings.taskTimeout,
  };
}

function specOf(record: TaskRecord): TaskSpec {
  return record.snapshot.context.spec;
}
