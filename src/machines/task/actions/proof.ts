// What happens to a task's context as its checks are tried on other trees, and as its work is audited.
import type { Audit } from "../../../domain/review/audit.js";
import { nextTrial, standingDoubts } from "../../../domain/review/outcome.js";
import { openFlags } from "../../../domain/tasks/queries.js";
import type { TaskContext } from "../../../domain/tasks/task.js";
import { excerpt, oneLine } from "../../../lib/text.js";
import type { TaskEventOf, TrialResult } from "../events.js";
import { request, type Update } from "./shared.js";

/** Each result is stored as it comes, so a restart goes on with the next run. */
export function recordTrial(context: TaskContext, { output }: { output: TrialResult }): Update {
  const [{ proof }, trial] = [context, nextTrial(context)];
  return proof && trial ? { set: { proof: { ...proof, trials: [...proof.trials, { ...trial, ...output }] } } } : {};
}

export function recordAudit({ proof, spec }: TaskContext, { output: audit }: { output: Audit | null }): Update {
  return {
    set: { proof: proof && { ...proof, audit } },
    emit: [
      audit !== null && {
        type: "assessment:audited",
        data: { taskId: spec.id, verdict: audit.verdict, reason: audit.reason },
      },
    ],
  };
}

/** The verdict counts as a failed check, so the agent hears why and may put it right. */
export function failAudit({ checks, proof }: TaskContext): Update {
  const { verdict = "", reason = "" } = proof?.audit ?? {};
  const summary = oneLine(reason, 300);
  const output = summary === reason ? "" : excerpt(reason, 8000);
  return {
    set: { checks: [...checks, { type: "audit", label: verdict, passed: false, summary, output, durationMs: 0 }] },
  };
}

export function settleDoubts(context: TaskContext): Update {
  const { changes, proof } = context;
  return {
    set: {
      changes: changes && { ...changes, flags: [...changes.flags, ...standingDoubts(context)] },
      proof: proof && { ...proof, doubts: undefined },
    },
  };
}

/** One decision covers the audit's doubt and any flags. */
export function askAboutAudit(context: TaskContext): Update {
  const flags = oneLine(
    openFlags(context)
      .map(({ message }) => message)
      .join(" "),
    600,
  );
  const doubt = `Its checks passed, but the audit is unsure: ${oneLine(context.proof?.audit?.reason ?? "", 800)}`;
  return request(context, { kind: "audit", reason: flags ? `${doubt} Its change is flagged too: ${flags}` : doubt });
}

export function recordVoucher({ proof }: TaskContext, { decision: { by } }: TaskEventOf<"DECIDED">): Update {
  return { set: { proof: proof && { ...proof, vouchedBy: by } } };
}
