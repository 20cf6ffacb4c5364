// What happens to a task's context as it waits for a person and hears from one.
import { childId } from "../../domain/ids.js";
import { answerText } from "../../domain/mail-text.js";
import type { ApprovalKind, TaskContext } from "../../domain/task.js";
import { oneLine } from "../../domain/text.js";
import type { Step } from "../step.js";
import type { TaskEventOf } from "./events.js";
import { questionOf } from "./question-steps.js";
import { withMail } from "./run-steps.js";

type TaskStep = Step<TaskContext>;
type Decided = TaskEventOf<"DECIDED">;

export function askToApproveWork(context: TaskContext): TaskStep {
  const state = context.checks.length > 0 ? "passed its checks" : "is finished, with no checks to run,";
  return request(context, "completion", `The work ${state} and requires approval.`);
}

export function askToAnswer(context: TaskContext): TaskStep {
  const question = questionOf(context);
  const why = oneLine(context.question?.forPerson ?? "", 600);
  return request(context, "question", `The agent asks: ${oneLine(question, 600)}${why && ` (${why})`}`, question);
}

export function askAboutUnanswered(context: TaskContext): TaskStep {
  const question = questionOf(context);
  const reason = `The agent ended on a question, and no check shows that the work is done: ${oneLine(question, 600)}`;
  return request(context, "unanswered", reason, question);
}

export function recordDecision(context: TaskContext, { decision, env }: Decided): TaskStep {
  const { approvalId, verdict, by, note } = decision;
  return {
    set: {
      approval: undefined,
      decisions: [...context.decisions, decision],
      grantedEnv: [...new Set([...context.grantedEnv, ...env])],
    },
    emit: [{ type: "approval:resolved", data: { approvalId, taskId: context.spec.id, verdict, by, note } }],
  };
}

export function recordRejection(_: TaskContext, { decision: { by, note } }: Decided): TaskStep {
  const message = `Rejected by ${by}${note ? `: ${oneLine(note, 1000)}` : "."}`;
  return { set: { setback: { code: "rejected", message, retryable: false } } };
}

/** Feedback is new work, so it gets the time and the fix attempts of a new attempt. */
export function sendBack(context: TaskContext, { decision, env }: Decided): TaskStep {
  const text = answerText(`A person reviewed your work and sends it back:\n\n${decision.note}`, { isLast: false, env });
  return { set: { ...withMail(context, { kind: "feedback", text }), fixAttempts: 0, workedMs: 0 } };
}

function request({ serials, spec }: TaskContext, kind: ApprovalKind, reason: string, question?: string): TaskStep {
  const serial = serials.approval + 1;
  const id = childId(spec.id, "a", serial);
  return {
    set: { serials: { ...serials, approval: serial }, approval: { id, kind, reason, question } },
    emit: [{ type: "approval:requested", data: { approvalId: id, taskId: spec.id, kind, reason } }],
  };
}
