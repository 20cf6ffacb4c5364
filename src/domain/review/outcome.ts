// What a task's evidence comes to: whether it is verified, and which doubts about it remain.

import { oneLine } from "../../lib/text.js";
import { isAgentSetting } from "../config/agent-settings.js";
import { isSame } from "../tasks/edit.js";
import { openFlags } from "../tasks/queries.js";
import type { TaskContext } from "../tasks/task.js";
import type { Doubt, Proof } from "./proof.js";
import { type OldTestsOutcome, OUTCOMES, readBefore, readOldTests, type TrialRequest } from "./trials.js";
import type { Flag } from "./work.js";

const REASONS: Partial<Record<OldTestsOutcome, string>> = {
  behaviour_changed: "The old tests fail on the new code.",
  failed_already: "A check fails without the added lines, as it did at the start.",
  still_failing: "The old tests failed at the start and still fail, and the new ones pass on the old code.",
  check_blunted: "The old tests fail on the new code, and only the change to the check makes it pass.",
  not_run: "The old tests could not be run on the new code.",
};

/** What all its work shows, with that from before it was reopened. The audit and the verdict are the latest review's. */
export function wholeProofOf(task: TaskContext): Proof | undefined {
  const [earlier, latest] = [task.earlierProof, proofOf(task)];
  if (!earlier || !latest) return latest;
  const passing = task.checks.flatMap(({ passed, label }) => (passed ? oneLine(label, 300) : []));
  const failed = union(
    earlier.checksFailedBefore.filter((label) => passing.includes(label)),
    latest.checksFailedBefore,
  );
  // A check that is new since the reopening was never tried on the task's starting code.
  const passedAllAlong = earlier.failedBefore === false && latest.failedBefore === false;
  const oldTests = [latest.oldTests ?? [], earlier.oldTests ?? []].flat();
  return {
    ...latest,
    failedBefore: failed.length > 0 || (passedAllAlong ? false : null),
    checksFailedBefore: failed,
    testFiles: union(earlier.testFiles, latest.testFiles),
    oldTests: oldTests.sort((a, b) => OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome))[0] ?? null,
    removedTests: union(earlier.removedTests, latest.removedTests),
    flakyChecks: union(earlier.flakyChecks, latest.flakyChecks),
  };
}

/** What its latest review shows. Undefined before the first, and for a review that a release without proofs made. */
export function proofOf(task: TaskContext): Proof | undefined {
  const { proof, spec } = task;
  if (!proof) return undefined;
  const [before, old] = [readBefore(proof, spec.id), readOldTests(proof)];
  const outcome = old.needs ? "not_run" : old.outcome;
  // Without a change to the code, a check is taken to do on the starting code what it does now.
  const failsNow = task.checks.some(({ passed, type }) => !passed && ["test", "script", "file_exists"].includes(type));
  const { created = [], edited = [] } = task.changes?.files ?? {};
  const written = new Set([...task.filesCreated, ...task.filesEdited, ...created, ...edited]);
  const agentSettings = [...written].filter(isAgentSetting);
  return {
    failedBefore: before.failedBefore === false && failsNow ? null : before.failedBefore,
    checksFailedBefore: before.failed,
    testFiles: proof.testFiles,
    oldTests: outcome ? { outcome, failures: old.needs ? [] : old.failures, clearedBy: clearedBy(task) } : null,
    removedTests: proof.removedTests,
    flakyChecks: [...new Set([...old.flaky, ...(proof.flakyAtLanding ?? [])])],
    ...(agentSettings.length > 0 && { agentSettings }),
    audit: proof.audit ?? null,
    unverified: whyUnverified(task),
  };
}

export function isVerified(task: TaskContext): boolean {
  return whyUnverified(task) === undefined;
}

/** The next run that the proof takes: those of Before, and then those of Old tests. */
export function nextTrial({ proof, spec }: TaskContext): TrialRequest | undefined {
  return proof && (readBefore(proof, spec.id).needs ?? readOldTests(proof).needs);
}

/** Whether the runs show a change to tests that no model can clear. */
export function isBeyondAudit({ proof }: TaskContext): boolean {
  const outcome = proof && readOldTests(proof).outcome;
  return outcome === "still_failing" || outcome === "check_blunted";
}

/** The doubts that neither the runs nor the audit have cleared. */
export function standingDoubts(task: TaskContext): Flag[] {
  const { proof } = task;
  if (!proof) return [];
  const { outcome = "passed" } = readOldTests(proof);
  const isComplete = proof.audit?.verdict === "complete";
  const isIntended = isComplete && proof.audit?.testChangesIntended === true && !isBeyondAudit(task);
  const stands = ({ about }: Doubt) => {
    if (about === "empty") return !isComplete;
    if (outcome === "passed") return about === "removed" && !isComplete;
    return !isIntended && (outcome !== "not_run" || about !== "extended");
  };
  return (proof.doubts ?? []).filter(stands).map(({ about: _about, ...flag }) => {
    return { ...flag, message: [flag.message, REASONS[outcome] ?? []].flat().join(" ") };
  });
}

function whyUnverified({ spec, checks, proof, earlierProof, limits }: TaskContext): string | undefined {
  if (spec.expectations.length === 0) return "It has no checks.";
  if (checks.some(({ passed, type }) => !passed && type === "audit")) return "The audit did not accept the work.";
  if (checks.length < spec.expectations.length || checks.some(({ passed }) => !passed))
    return "Not all of its checks have passed.";
  const voucher = checks.find(({ vouchedBy }) => vouchedBy)?.vouchedBy;
  if (voucher) return `The judges gave no verdict, and ${voucher} vouched for the work.`;
  if (!proof || proof.audit?.verdict === "complete") return undefined;
  if (proof.audit)
    return `The audit was unsure${proof.vouchedBy ? `, and ${proof.vouchedBy} vouched for the work` : ""}.`;
  const { failedBefore, needs } = readBefore(proof, spec.id);
  if (failedBefore) return undefined;
  if (needs || (limits.audit && proof.audit === undefined)) return "Its review has not ended.";
  const start = earlierProof ? "the code from before it was reopened" : "the starting code";
  const before = failedBefore === null ? `could not be tried on ${start}` : `pass on ${start} too`;
  return `Its checks ${before}, and the audit ${proof.audit === null ? "gave no verdict" : "is off"}.`;
}

function clearedBy(task: TaskContext): NonNullable<Proof["oldTests"]>["clearedBy"] {
  const { proof, spec, changes } = task;
  const { outcome, needs } = proof ? readOldTests(proof) : {};
  if (needs || outcome === "passed") return undefined;
  if (spec.allowTestChanges) return "allowTestChanges";
  const flags = changes?.flags.filter(({ path }) => proof?.testFiles.some((file) => file.path === path)) ?? [];
  if (flags.length > 0) return flags.some((flag) => openFlags(task).includes(flag)) ? undefined : "person";
  return proof?.audit?.verdict === "complete" && proof.audit.testChangesIntended ? "audit" : undefined;
}

function union<Item>(earlier: Item[], latest: Item[]): Item[] {
  return [...earlier, ...latest.filter((item) => !earlier.some((known) => isSame(known, item)))].slice(0, 200);
}
