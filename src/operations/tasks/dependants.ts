import type { QualityGate } from "../../domain/config/policy.js";
import { titleOf } from "../../domain/tasks/queries.js";
import type { Failure, TaskRecord } from "../../domain/tasks/task.js";
import { groupBy } from "../../lib/lists.js";

/** Adds what failed for want of the chosen tasks: through a dependency, or behind a gate that judges them. */
export function withDependants(chosen: TaskRecord[], candidates: TaskRecord[], gates: QualityGate[]): TaskRecord[] {
  const failedAs = (code: Failure["code"]) =>
    candidates.filter(({ status, snapshot }) => status === "failed" && snapshot.context.lastFailure?.code === code);
  const dependants = groupBy(failedAs("dependency_failed"), ({ snapshot }) => snapshot.context.spec.dependsOn);
  const gated = new Map(failedAs("quality_gate").map((record) => [titleOf(record), record]));
  const unvisited = new Set(gates.map(({ afterTasks, blocksTasks }) => ({ judged: new Set(afterTasks), blocksTasks })));
  const found = new Map(chosen.map((record) => [record.id, record]));
  // A Map's iterator also visits what is added meanwhile.
  for (const { id, snapshot } of found.values()) {
    for (const record of dependants.get(id) ?? []) found.set(record.id, record);
    for (const gate of unvisited) {
      if (!gate.judged.has(snapshot.context.spec.title)) continue;
      unvisited.delete(gate);
      for (const record of gate.blocksTasks.flatMap((title) => gated.get(title) ?? [])) found.set(record.id, record);
    }
  }
  return [...found.values()];
}
