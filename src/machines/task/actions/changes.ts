// What happens to a task's context as its change is recorded, flagged, merged and landed.
import type { CheckResult } from "../../../domain/review/expectation.js";
import type { Landing, Merge, MergeFailure } from "../../../domain/review/work.js";
import { checkLine, failedChecksText, mergeText, restoreText, secretsCheck } from "../../../domain/tasks/inbox-text.js";
import { droppedUncommittedWork, openFlags } from "../../../domain/tasks/queries.js";
import type { TaskContext } from "../../../domain/tasks/task.js";
import { oneLine } from "../../../lib/text.js";
import type { DiffResult, TaskEventOf } from "../events.js";
import { request, type Update, union, withMessage } from "./shared.js";

export function noteOverlap(): Update {
  return { set: { overlapped: true } };
}

/** In a checkout of its own, every change is the task's, whichever tool made it. */
export function recordChanges(
  { spec, merge, changes: before }: TaskContext,
  { output: { proof, ...changes } }: { output: DiffResult },
): Update {
  const own = spec.isolated && { filesCreated: changes.files.created, filesEdited: changes.files.edited };
  // A clean merge stands for the work that it was made of. One with conflicts says where markers may remain.
  const isOutdated = merge?.conflicts.length === 0 && before?.commits?.work !== changes.commits?.work;
  return { set: { changes, proof, ...own, ...(isOutdated && { merge: undefined }) } };
}

export function refuseChanges({ spec, changes }: TaskContext): Update {
  const { unresolved = [], withSecrets = [] } = changes ?? {};
  const markers = unresolved.length > 0 ? [mergeCheck(unresolved, "conflict markers remain")] : [];
  if (withSecrets.length === 0) return { set: { checks: markers } };
  const check = secretsCheck(withSecrets);
  const message = `Its change cannot land, since it has a secret in ${check.label}.`;
  return {
    set: { checks: [...markers, check] },
    emit: [{ type: "log", data: { level: "warn", message, taskId: spec.id } }],
  };
}

export function beginRestore(context: TaskContext): Update {
  const message = withMessage(context, { kind: "fix", text: restoreText(openFlags(context)) });
  return { set: { ...message, restoreRounds: 1 }, emit: flagged(context, "restore") };
}

export function askAboutFlags(context: TaskContext): Update {
  const doubt = context.overlapped ? " The folder is shared, so you or another task may have made the change." : "";
  const wayBack = droppedUncommittedWork(context) ? " Reject it or send it back, and that work is put back." : "";
  const messages = openFlags(context).map(({ message }) => message);
  const asked = request(context, {
    kind: "flagged",
    reason: `Its change is flagged: ${oneLine(messages.join(" "), 800)}${doubt}${wayBack}`,
  });
  return { ...asked, emit: [...flagged(context, "ask"), ...(asked.emit ?? [])] };
}

export function acceptFlags({ changes }: TaskContext): Update {
  return { set: { acceptedFlags: changes?.flags.map(({ fingerprint }) => fingerprint) } };
}

export function recordMerge(_: TaskContext, { output }: { output: Merge }): Update {
  return { set: { merge: output } };
}

export function joinBatch({ proof }: TaskContext, { merge, flaky }: TaskEventOf<"COMMIT">): Update {
  return { set: { merge, proof: proof && flaky.length > 0 ? { ...proof, flakyAtLanding: flaky } : proof } };
}

export function leaveBatches({ spec, landsAlone }: TaskContext, { clashesWith }: TaskEventOf<"LAND_ALONE">): Update {
  const more = clashesWith && clashesWith !== spec.id ? [clashesWith] : [];
  return { set: { landsAlone: { clashesWith: union(landsAlone?.clashesWith ?? [], more) } } };
}

export function recordConflicts(context: TaskContext): Update {
  return failMerge(context, [mergeCheck(context.merge?.conflicts ?? [], "conflicts with work that landed meanwhile")]);
}

export function recordMergeFailures({ proof }: TaskContext, { output }: { output: MergeFailure[] }): Update {
  const failures = output.filter(({ isFlaky }) => !isFlaky);
  const flaky = output.flatMap(({ isFlaky, result }) => (isFlaky ? oneLine(result.label, 300) : []));
  return {
    set: {
      mergeFailures: failures.length > 0 ? failures : undefined,
      proof: proof && flaky.length > 0 ? { ...proof, flakyAtLanding: flaky } : proof,
    },
  };
}

export function dropMergeFailures(): Update {
  return { set: { mergeFailures: undefined } };
}

export function recordFailedMerge(context: TaskContext, { output }: { output: CheckResult[] }): Update {
  return failMerge(context, output);
}

/** It uses no fix attempt, though it is numbered with them. */
export function beginMergeFix(context: TaskContext): Update {
  const { spec, merge, checks, lastFailure, fixAttempts, mergeRounds = 0 } = context;
  return {
    set: {
      ...withMessage(context, { kind: "fix", text: mergeText(merge as Merge, checks) }),
      mergeRounds: mergeRounds + 1,
      // This is work that others made for it, so it has its time anew.
      workedMs: 0,
    },
    emit: [
      {
        type: "task:fix",
        data: { taskId: spec.id, attempt: fixAttempts + mergeRounds + 1, reason: lastFailure?.message ?? "" },
      },
    ],
  };
}

export function recordLanding({ spec }: TaskContext, { output }: { output: Landing | undefined }): Update {
  if (!output) return {};
  return {
    set: { landing: output },
    emit: [{ type: "merge:landed", data: { taskId: spec.id, missionId: spec.missionId, ...output } }],
  };
}

function failMerge({ spec, merge }: TaskContext, checks: CheckResult[]): Update {
  const { branch, conflicts: files } = merge as Merge;
  const reason = oneLine(checks.map(checkLine).join("; "), 1000);
  return {
    set: {
      checks,
      lastFailure: { code: "checks_failed", message: reason, retryable: true, detail: failedChecksText(checks) },
    },
    emit: [{ type: "merge:conflict", data: { taskId: spec.id, missionId: spec.missionId, branch, files, reason } }],
  };
}

function mergeCheck(files: string[], summary: string): CheckResult {
  return { type: "merge", label: oneLine(files.join(", "), 1000), passed: false, summary, output: "", durationMs: 0 };
}

function flagged(context: TaskContext, action: "restore" | "ask"): NonNullable<Update["emit"]> {
  const flags = openFlags(context).map(({ kind, path, message }) => ({ kind, path, message }));
  return [{ type: "assessment:flagged", data: { taskId: context.spec.id, flags, action } }];
}
