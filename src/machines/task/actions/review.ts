// What happens to a task's context as its work is checked, fixed, retried or given up.

import { scoreOf } from "../../../domain/review/assessment.js";
import type { CheckResult } from "../../../domain/review/expectation.js";
import { isVerified } from "../../../domain/review/outcome.js";
import { BY_HAND_TEXT, checkLine, failedChecksText, fixText } from "../../../domain/tasks/inbox-text.js";
import { failedOnInfrastructure } from "../../../domain/tasks/queries.js";
import type { TaskContext } from "../../../domain/tasks/task.js";
import { oneLine } from "../../../lib/text.js";
import type { TaskEventOf } from "../events.js";
import { checksPassed } from "../guards/review.js";
import { closeRun, freshConversation, type Update, withMessage } from "./shared.js";

export function beginAssessment({ spec, passedGates }: TaskContext): Update {
  return {
    // What was approved before was other work.
    set: {
      checks: [],
      proof: undefined,
      judgements: undefined,
      passedGates: passedGates?.filter((key) => key.startsWith("start:")),
    },
    emit: [{ type: "assessment:started", data: { taskId: spec.id, checks: spec.expectations.length } }],
  };
}

/** Each result is stored as it comes, so a restart goes on with the next check. */
export function recordCheck({ checks, spec }: TaskContext, { output }: { output: CheckResult }): Update {
  const { output: _printed, scores: _reasons, ...check } = output;
  return {
    set: { checks: [...checks, output] },
    emit: [{ type: "assessment:progress", data: { taskId: spec.id, index: checks.length, check } }],
  };
}

export function concludeAssessment(context: TaskContext): Update {
  const { checks, spec } = context;
  const passed = checksPassed(context);
  const message = oneLine(checks.flatMap((check) => (check.passed ? [] : checkLine(check))).join("; "), 1000);
  return {
    set: {
      lastFailure: passed
        ? undefined
        : { code: "checks_failed", message, retryable: true, detail: failedChecksText(checks) },
    },
    emit: [
      {
        type: "assessment:complete",
        data: { taskId: spec.id, passed, verified: isVerified(context), score: scoreOf(context) },
      },
    ],
  };
}

export function beginFix(context: TaskContext): Update {
  const fixAttempts = context.fixAttempts + 1;
  // Rounds that a merge caused use no attempt, but they are numbered with the rest.
  const attempt = fixAttempts + (context.mergeRounds ?? 0);
  return {
    set: {
      ...withMessage(context, {
        kind: "fix",
        text: context.takeover ? `${BY_HAND_TEXT}\n\n${fixText(context.checks)}` : fixText(context.checks),
      }),
      fixAttempts,
    },
    emit: [
      { type: "task:fix", data: { taskId: context.spec.id, attempt, reason: context.lastFailure?.message ?? "" } },
    ],
  };
}

export function beginRetry(context: TaskContext): Update {
  const retries = context.retries + 1;
  return {
    set: { ...freshConversation(context), retries },
    emit: [
      { type: "task:retry", data: { taskId: context.spec.id, retries, reason: context.lastFailure?.message ?? "" } },
    ],
  };
}

/** Work that would have gone on, had the retry changed nothing, is kept too. */
export function dropConversation(context: TaskContext, { agent, model, text, keepWork }: TaskEventOf<"RETRY">): Update {
  const wasSound = Boolean(agent ?? model ?? text) && failedOnInfrastructure(context);
  return { set: freshConversation(context, keepWork || wasSound || undefined) };
}

/** A person's retry restores every allowance. One for a dependant's sake is a single further attempt. */
export function retryFailed(context: TaskContext, { forDependant, agent, model, text }: TaskEventOf<"RETRY">): Update {
  const { spec, escalation, dependantRetries = 0 } = context;
  const allowances: Partial<TaskContext> = forDependant
    ? { dependantRetries: dependantRetries + 1 }
    : {
        retries: 0,
        dependantRetries: undefined,
        resolutions: undefined,
        escalation: undefined,
        spec: { ...spec, assignTo: agent ?? escalation?.firstAgent ?? spec.assignTo },
        model: model ?? (agent ? undefined : context.model),
      };
  const reason = forDependant ?? "Retried on request.";
  const message = text ? withMessage(context, { kind: "say", text }) : {};
  return {
    set: {
      ...allowances,
      ...message,
      fixAttempts: 0,
      questionRounds: 0,
      crashes: 0,
      workedMs: 0,
      resolution: undefined,
    },
    emit: [{ type: "task:retry", data: { taskId: spec.id, retries: allowances.retries ?? context.retries, reason } }],
  };
}

export function announceMaxRetries({ spec, retries, lastFailure, escalation, mending }: TaskContext): Update {
  if (!lastFailure?.retryable || escalation || mending) return {};
  const failure = { code: lastFailure.code, message: lastFailure.message };
  return { emit: [{ type: "task:maxRetries", data: { taskId: spec.id, retries, failure } }] };
}

export function recordFailure(context: TaskContext, { failure }: TaskEventOf<"FAIL" | "WORKSPACE_FAILED">): Update {
  const closed = closeRun(context, { delivered: [] }, "paused");
  return { ...closed, set: { ...closed.set, lastFailure: { ...failure, retryable: false } } };
}

export function clearFailure(): Update {
  return { set: { lastFailure: undefined } };
}
