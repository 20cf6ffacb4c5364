import { CheckoutChanged, type Preparation } from "../../domain/ports/checkouts.js";
import { localBranch } from "./branches.js";
import { type Call, lastKept, mutex } from "./call.js";
import { carryOver } from "./carry-over.js";
import { changeSetOf, patchOf } from "./change-set.js";
import { moveCheckout, readWork, reopen, saveWork, sinceReview, strip } from "./checkout.js";
import { type Kept, keep, readKept } from "./commits.js";
import { statWithin } from "./folders.js";
import { endWait, noteByHand, readLog, startLog } from "./hand-edits.js";
import { type Start, startOf } from "./landing.js";
import { discard, folderOf, readRecord, writeRecord } from "./record.js";
import type { Repository } from "./repository.js";
import { forgetOrigin, openCheckout } from "./spares.js";
import { inverse, listingOf, revert, writeTree } from "./trees.js";
import { putBack, saveChanged } from "./untracked-files.js";

export const prepare: Call<"prepare"> = async (repo, about, preparation) => {
  const { attempt, target, needs, hasBegun, keepsWork, left, folder } = about;
  const { taskId } = preparation;
  if (!preparation.mayReuse) forgetOrigin(repo, taskId);
  if (keepsWork) await carryOver(repo, taskId, attempt, left);
  let record = await readRecord(repo, taskId);
  const kept = await readKept(repo, taskId, attempt);
  const isNew = record?.attempt !== attempt && !kept;
  const isMisplaced = record?.attempt === attempt && (record.prefix ?? repo.prefix) !== repo.prefix;
  if (hasBegun && (isNew || isMisplaced)) throw new CheckoutChanged("lost");
  const isRestored = record?.attempt !== attempt && !isNew;
  const local = localBranch(repo, target);
  const { branch, commit, lacksHead } = await mutex<Start>(repo.commonDir, () =>
    isNew ? startOf(local, needs) : local.tip(),
  );
  if (record?.attempt !== attempt) {
    await saveWork(repo, taskId, record);
    const made = await openCheckout(repo, kept ?? { attempt, since: commit, base: commit }, preparation, folder);
    if (made.failedSetup) {
      await discard(repo, taskId);
      return { failedSetup: made.failedSetup };
    }
    record = writeRecord(repo, taskId, { ...made.record, state: kept ? "away" : "working" });
  }
  if (kept && record.state === "away") record = await moveCheckout(repo, kept, kept.work, preparation);
  await putBack(repo, taskId);
  if (record.state !== "working") await reopen(repo, taskId, record);
  return { branch, base: record.base, ...(lacksHead && { lacksHead }), ...(isRestored && { isRestored }) };
};

export const snapshot: Call<"snapshot"> = async (repo, taskId, preparation) => {
  const found = await readRecord(repo, taskId);
  if (!found) throw new CheckoutChanged("lost");
  // A review may start again with no run before it, as when the task's checks are changed.
  const record = found.state === "reviewed" ? await reopen(repo, taskId, found) : found;
  const isAtRest = record.state !== "away";
  if (isAtRest) startLog(repo, taskId);
  const kept = isAtRest
    ? await keep(repo, taskId, { ...record, tree: await readWork(repo, taskId, record) })
    : await lastKept(repo, taskId);
  if (isAtRest) writeRecord(repo, taskId, { ...record, held: kept.work, state: "reviewed", exact: undefined });
  if (preparation) await clearForChecks(repo, kept, preparation);
  const { since, base, work } = kept;
  return { since, base, work, ...(await changeSetOf(repo, base, work)) };
};

export const diff: Call<"diff"> = async (repo, taskId, change, limit) => {
  if (change) return patchOf(repo, change.base, change.work, limit);
  const record = await readRecord(repo, taskId);
  if (record?.state === "working") return patchOf(repo, record.base, await readWork(repo, taskId, record), limit);
  const kept = await readKept(repo, taskId, record?.attempt);
  if (!kept) return { patch: "", truncated: false };
  const byHand = record?.state === "reviewed" ? (await sinceReview(repo, taskId, record)).byHand : [];
  if (byHand.length === 0) return patchOf(repo, kept.base, kept.work, limit);
  const edited = revert(await listingOf(repo, kept.work), inverse(byHand));
  return patchOf(repo, kept.base, await writeTree(repo, edited), limit);
};

/** Leaves in the checkout only what will land, and what setup makes of that. */
async function clearForChecks(repo: Repository, kept: Kept, preparation: Preparation): Promise<void> {
  const { isSetupDue } = await strip(repo, kept.work, preparation);
  let record = await readRecord(repo, preparation.taskId);
  if (!record || isSetupDue || record.state === "away") record = await moveCheckout(repo, kept, kept.work, preparation);
  writeRecord(repo, preparation.taskId, { ...record, exact: "now" });
}

/** A check has run beside files that will not land, so the checks run again at the merge. */
export async function inexact(repo: Repository, taskId: string): Promise<void> {
  const record = await readRecord(repo, taskId);
  if (record) writeRecord(repo, taskId, { ...record, exact: undefined });
}

/** Checks are about to go on after a wait, and would blur the times of what a person did meanwhile. */
export async function noteEdits(repo: Repository, taskId: string): Promise<void> {
  const record = await readRecord(repo, taskId);
  if (record?.state !== "reviewed") return;
  const paths = (await sinceReview(repo, taskId, record)).byHand.map(([path]) => path);
  noteByHand(repo, taskId, paths);
}

/**
 * A task may be stopped while its checkout is away from its work, as during a setup. The next move undoes what a person has
 * changed there since, so that is saved.
 */
export async function saveEditsWhileAway(repo: Repository, taskId: string): Promise<void> {
  const waitedAt = readLog(repo, taskId)?.waitedAt;
  if (waitedAt === undefined) return;
  const record = await readRecord(repo, taskId);
  if (record?.state !== "away") return;
  const { byHand } = await sinceReview(repo, taskId, record);
  const edits = byHand.filter(([path]) => (statWithin(folderOf(repo, taskId), path)?.ctimeMs ?? 0) > waitedAt);
  await saveChanged(repo, taskId, record.attempt, edits);
  // What the move writes must never be saved over them.
  endWait(repo, taskId);
}
