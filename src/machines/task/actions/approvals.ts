// What happens to a task's context as it waits for a person and hears from one.

import { askedText } from "../../../domain/approvals/asked.js";
import { gateKey, nextGate, unknownCostNote } from "../../../domain/approvals/gates.js";
import { APPROVAL_KINDS } from "../../../domain/approvals/kinds.js";
import { isVerified } from "../../../domain/review/outcome.js";
import { describeAccount } from "../../../domain/spend/allowance.js";
import { answerText } from "../../../domain/tasks/inbox-text.js";
import type { TaskContext } from "../../../domain/tasks/task.js";
import { oneLine } from "../../../lib/text.js";
import type { TaskEventOf } from "../events.js";
import { questionOf, request, type Update, withMessage } from "./shared.js";

type Decided = TaskEventOf<"DECIDED">;

export function askToStart(context: TaskContext): Update {
  const gate = nextGate(context, "start");
  return request(context, { kind: "start", reason: `The gate "${gate?.name}" holds it before it starts.`, gate });
}

export function askAtCheckpoint(context: TaskContext, { name, reason }: TaskEventOf<"CHECKPOINT">): Update {
  return request(context, { kind: "checkpoint", reason, checkpoint: name });
}

export function askToApproveWork(context: TaskContext): Update {
  const gate = nextGate(context, "complete");
  const unverified = context.checks.length > 0 ? "is finished" : "is finished, with no checks to run,";
  const state = isVerified(context) ? "passed its checks" : unverified;
  const reason = `The work ${state} and requires approval${gate ? ` at the gate "${gate.name}"` : ""}.`;
  return request(context, { kind: "completion", reason: reason + unknownCostNote(gate?.when, context), gate });
}

export function askToAnswer(context: TaskContext): Update {
  const question = questionOf(context);
  const why = oneLine(context.question?.forPerson ?? "", 600);
  const reason = `${askedText(question)}${why && ` (${why})`}`;
  return request(context, { kind: "question", reason, question });
}

export function askAboutUnanswered(context: TaskContext): Update {
  const question = questionOf(context);
  const reason = `The agent ended on a question, and no check shows that the work is done: ${oneLine(question, 600)}`;
  return request(context, { kind: "unanswered", reason, question });
}

export function askToRunAgain(context: TaskContext, cause?: { why: string }): Update {
  const why = oneLine(cause?.why ?? context.lastFailure?.message ?? "It failed.", 600);
  const reason = `It has side effects, and running it again may repeat them. ${why}`;
  return request(context, { kind: "side_effects", reason });
}

export function askToRaiseCap(context: TaskContext, { account }: TaskEventOf<"OVER_BUDGET">): Update {
  const reason = `${describeAccount(account)} Approve to allow as much again, or give a new cap.`;
  return request(context, { kind: "budget", reason, account });
}

export function recordDecision(context: TaskContext, { decision, env }: Decided): Update {
  const { approvalId, kind, verdict, by, note } = decision;
  const passesGate = verdict === "approved" && (kind === "start" || kind === "completion");
  return {
    set: {
      approval: undefined,
      decisions: [...context.decisions, decision],
      grantedEnv: [...new Set([...context.grantedEnv, ...env])],
      ...(passesGate && { passedGates: [...(context.passedGates ?? []), gateKey(context.approval?.gate)] }),
    },
    emit: [{ type: "approval:resolved", data: { approvalId, taskId: context.spec.id, verdict, by, note } }],
  };
}

export function withdrawRequest({ approval, spec }: TaskContext): Update {
  if (!approval) return {};
  const data = { approvalId: approval.id, taskId: spec.id, verdict: "withdrawn", by: "supervisor" } as const;
  return { set: { approval: undefined }, emit: [!approval.gate?.require && { type: "approval:resolved", data }] };
}

export function recordRejection(_: TaskContext, { decision: { by, note } }: Decided): Update {
  const message = `Rejected by ${by}${note ? `: ${oneLine(note, 1000)}` : "."}`;
  return { set: { lastFailure: { code: "rejected", message, retryable: false } } };
}

/**
 * Feedback is new work, so it gets the time and the rounds of a new attempt. But once a person has spoken about a flag,
 * the agent is not told to restore what they may have asked for.
 */
export function sendBack(context: TaskContext, { decision, env }: Decided): Update {
  const text = answerText(`A person reviewed your work and sends it back:\n\n${decision.note}`, { isLast: false, env });
  return {
    set: {
      ...withMessage(context, { kind: "feedback", text }),
      fixAttempts: 0,
      mergeRounds: undefined,
      restoreRounds: APPROVAL_KINDS[decision.kind].showsFlags ? 1 : undefined,
      workedMs: 0,
    },
  };
}

/** What a person says as they let an agent run is meant for that agent. */
export function passOnNote(context: TaskContext, { decision: { note, automatic } }: Decided): Update {
  return note && !automatic ? { set: withMessage(context, { kind: "say", text: note }) } : {};
}
