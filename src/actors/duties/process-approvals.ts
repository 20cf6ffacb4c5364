import type { Decision, PendingApproval } from "../../domain/approvals/approval.js";
import { expiresAt, factsOf, unknownCostNote } from "../../domain/approvals/gates.js";
import { describeCondition, holds } from "../../domain/config/condition.js";
import type { TaskRecord } from "../../domain/tasks/task.js";
import { formatDuration } from "../../lib/text.js";
import { iso } from "../../lib/time.js";
import type { TaskPool, Writer } from "../parts.js";
import { isDecidedAutomatically, type ReadinessDeps } from "../tasks/readiness.js";

type Deps = ReadinessDeps & { writer: Writer; tasks: TaskPool };

type AutomaticDecision = Pick<Decision, "verdict" | "by" | "note">;

export function processApprovals(deps: Deps): void {
  for (const record of deps.taskIndex.awaiting()) {
    const { approval } = record.snapshot.context;
    const decided = approval && isDecidedAutomatically(deps, record) && rule(deps, record, approval);
    if (!decided) continue;
    const { id: approvalId, kind, gate } = approval;
    const at = iso(deps.project.clock.now());
    const decision: Decision = { approvalId, kind, gate: gate?.name, ...decided, automatic: true, at };
    deps.tasks.send(record, { type: "DECIDED", decision, env: [] });
  }
}

function rule(
  deps: Deps,
  record: TaskRecord,
  { id: approvalId, gate }: PendingApproval,
): AutomaticDecision | undefined {
  if (!gate) return { verdict: "approved", by: "supervisor", note: "The budget has room again." };
  if (gate.require) {
    const task = record.snapshot.context;
    const facts = factsOf(task);
    const unmet = gate.require.filter((condition) => !holds(condition, facts)).map(describeCondition);
    const by = `gate "${gate.name}"`;
    return unmet.length === 0
      ? { verdict: "approved", by }
      : { verdict: "rejected", by, note: `it requires ${unmet.join(" and ")}.${unknownCostNote(gate.require, task)}` };
  }
  if (deps.project.clock.now() < (expiresAt(record) ?? Number.POSITIVE_INFINITY)) return undefined;
  const { name, onTimeout: action = "reject", timeout = 0 } = gate;
  deps.writer.emit({ type: "approval:timeout", data: { approvalId, taskId: record.id, gate: name, action } });
  const note = `nobody decided at the gate "${name}" within ${formatDuration(timeout)}.`;
  return { verdict: action === "approve" ? "approved" : "rejected", by: "timeout", note };
}
