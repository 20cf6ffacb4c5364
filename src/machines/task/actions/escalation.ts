// What happens to a task's context as it goes down its chain of escalation.

import type { EscalationStep } from "../../../domain/config/policy.js";
import { childId } from "../../../domain/ids.js";
import { currentEscalation, nextEscalation } from "../../../domain/tasks/escalation.js";
import { failedOnInfrastructure } from "../../../domain/tasks/queries.js";
import type { TaskContext } from "../../../domain/tasks/task.js";
import { oneLine } from "../../../lib/text.js";
import type { RewriteResult } from "../events.js";
import { freshConversation, redescribed, request, type Update } from "./shared.js";

export function takeEscalationStep(context: TaskContext): Update {
  const { spec, lastFailure, limits, escalation = { firstAgent: spec.assignTo } } = context;
  const index = nextEscalation(context);
  const { action } = (limits.escalation ?? [])[index] as EscalationStep;
  return {
    set: { escalation: { ...escalation, steps: index + 1 } },
    emit: [
      {
        type: "escalation:triggered",
        data: { taskId: spec.id, step: index + 1, action, reason: lastFailure?.message ?? "" },
      },
    ],
  };
}

export function fallBack(context: TaskContext): Update {
  const { spec, escalation } = context;
  const { agent = spec.assignTo, model } = currentEscalation(context) as EscalationStep & { action: "fallback" };
  return {
    set: {
      ...freshConversation(context),
      spec: { ...spec, assignTo: agent },
      model: agent === spec.assignTo ? context.model : undefined,
      escalation: escalation && { ...escalation, model },
    },
  };
}

export function recordRewrite(context: TaskContext, { output }: { output: RewriteResult }): Update {
  const { spec, lastFailure } = context;
  if ("trouble" in output) {
    const message = `The task could not be rewritten: ${output.trouble}`;
    return { emit: [{ type: "log", data: { level: "warn", message, taskId: spec.id } }] };
  }
  return {
    set: {
      ...freshConversation(context),
      ...redescribed(context, output.description, lastFailure?.message ?? ""),
    },
    emit: [{ type: "task:updated", data: { taskId: spec.id, change: "description" } }],
  };
}

export function askForAnotherAttempt(context: TaskContext): Update {
  const { spec, lastFailure, counters } = context;
  const reason = `Nothing else is left to try. Approve for another attempt, with a note for the agent if you like. Last: ${oneLine(lastFailure?.message ?? "", 600)}`;
  const conversation = failedOnInfrastructure(context) ? { crashes: 0 } : freshConversation(context);
  const asked = request(context, { kind: "escalation", reason }, conversation);
  const approvalId = childId(spec.id, "a", counters.approval + 1);
  return {
    ...asked,
    emit: [...(asked.emit ?? []), { type: "escalation:human", data: { taskId: spec.id, approvalId, reason } }],
  };
}

export function endEscalation({ spec, escalation }: TaskContext, { outcome }: { outcome: "done" | "failed" }): Update {
  return {
    emit: [escalation && { type: "escalation:resolved", data: { taskId: spec.id, step: escalation.steps, outcome } }],
  };
}
