// What happens to a task's context as its work is checked, fixed, retried or given up.
import type { CheckResult } from "../../domain/expectation.js";
import { checkLine, failedChecksText, fixText } from "../../domain/mail-text.js";
import type { TaskContext } from "../../domain/task.js";
import { oneLine } from "../../domain/text.js";
import type { Step } from "../step.js";
import type { TaskEventOf } from "./events.js";
import { checksPassed } from "./guards.js";
import { closeRun, withMail } from "./run-steps.js";

type TaskStep = Step<TaskContext>;

export function beginAssessment({ spec }: TaskContext): TaskStep {
  return {
    set: { checks: [] },
    emit: [{ type: "assessment:started", data: { taskId: spec.id, checks: spec.expectations.length } }],
  };
}

/** Each result is stored as it comes, so a restart goes on with the next check. */
export function recordCheck({ checks, spec }: TaskContext, { output }: { output: CheckResult }): TaskStep {
  const { output: _printed, ...check } = output;
  return {
    set: { checks: [...checks, output] },
    emit: [{ type: "assessment:progress", data: { taskId: spec.id, index: checks.length, check } }],
  };
}

export function concludeAssessment(context: TaskContext): TaskStep {
  const { checks, spec } = context;
  const passed = checksPassed(context);
  const message = oneLine(checks.flatMap((check) => (check.passed ? [] : checkLine(check))).join("; "), 1000);
  return {
    set: {
      setback: passed
        ? undefined
        : { code: "checks_failed", message, retryable: true, detail: failedChecksText(checks) },
    },
    emit: [{ type: "assessment:complete", data: { taskId: spec.id, passed, verified: passed && checks.length > 0 } }],
  };
}

export function beginFix(context: TaskContext): TaskStep {
  const attempt = context.fixAttempts + 1;
  return {
    set: { ...withMail(context, { kind: "fix", text: fixText(context.checks) }), fixAttempts: attempt },
    emit: [{ type: "task:fix", data: { taskId: context.spec.id, attempt, reason: context.setback?.message ?? "" } }],
  };
}

export function beginRetry(context: TaskContext): TaskStep {
  const retries = context.retries + 1;
  return {
    set: { ...freshConversation(context), retries },
    emit: [{ type: "task:retry", data: { taskId: context.spec.id, retries, reason: context.setback?.message ?? "" } }],
  };
}

/** A person's retry restores every allowance. A conversation that failed through no fault of its own goes on. */
export function revive(context: TaskContext, { afresh }: TaskEventOf<"RETRY">): TaskStep {
  const code = context.setback?.code;
  const goesOn = code === "provider_error" || code === "runner_error" || code === "internal_error";
  return {
    set: {
      ...(goesOn && !afresh ? {} : freshConversation(context)),
      fixAttempts: 0,
      questionRounds: 0,
      retries: 0,
      crashes: 0,
      workedMs: 0,
    },
    emit: [{ type: "task:retry", data: { taskId: context.spec.id, retries: 0, reason: "Retried on request." } }],
  };
}

export function giveUp({ spec, retries, setback }: TaskContext): TaskStep {
  if (!setback?.retryable) return {};
  const failure = { code: setback.code, message: setback.message };
  return { emit: [{ type: "task:maxRetries", data: { taskId: spec.id, retries, failure } }] };
}

export function recordFailure(context: TaskContext, { failure }: TaskEventOf<"FAIL">): TaskStep {
  const { approval, spec } = context;
  const closed = closeRun(context, { delivered: [] }, "paused");
  return {
    set: { ...closed.set, setback: { ...failure, retryable: false }, approval: undefined },
    emit: [
      ...(closed.emit ?? []),
      approval && {
        type: "approval:resolved",
        data: { approvalId: approval.id, taskId: spec.id, verdict: "withdrawn", by: "supervisor" },
      },
    ],
  };
}

function freshConversation({ mail }: TaskContext): Partial<TaskContext> {
  return {
    sessionId: undefined,
    fixAttempts: 0,
    workedMs: 0,
    crashes: 0,
    // Answers and feedback reach the new conversation through its first message.
    mail: mail.filter((message) => message.kind === "say"),
  };
}
