// The calls that take a task's work from its checkout to its branch.
import { basename } from "node:path";
import { CheckoutChanged } from "../../domain/ports/checkouts.js";
import type { Merge } from "../../domain/review/work.js";
import { saveLateEdits } from "./batch.js";
import { localBranch } from "./branches.js";
import { type Call, mutex } from "./call.js";
import { moveCheckout, reopen, saveWork, sinceReview, strip } from "./checkout.js";
import { attemptRef, keep, treeOf } from "./commits.js";
import { landOn, mergeOnto, unpushedIn } from "./landing.js";
import { nameOf } from "./layout.js";
import { type CheckoutRecord, folderOf, placeOf, readRecord, writeRecord } from "./record.js";
import { deleteRefs, readRefs, setRef } from "./refs.js";
import type { Repository } from "./repository.js";
import type { Scan } from "./scan.js";
import { releaseCheckout } from "./spares.js";
import { hasCommit } from "./submodules.js";
import { putBack, saveChanged, saveNamed } from "./untracked-files.js";
import { MAX_UNTRACKED } from "./untracked-hint.js";

export const merge: Call<"merge"> = async (repo, about, preparation) => {
  const { attempt, target, since, base, work } = about;
  const { taskId } = preparation;
  const record = await readRecord(repo, taskId);
  const scanned = record?.attempt === attempt ? await requireUnedited(repo, taskId, record) : undefined;
  const merged = await mergeOnto(repo, taskId, await mutex(repo.commonDir, localBranch(repo, target).tip), about);
  const { onto, commit, conflicts } = merged;
  // Its checks passed on this very tree, so the checkout can stay as it is.
  if (scanned?.isAsReviewed && record?.exact && record.held === work && onto === base) return merged;
  const tree = await treeOf(repo, commit);
  // The attempt's ref is about to move on, and `git gc` must take neither what a repeat needs nor what is to land.
  await setRef(repo, `${pinsOf(repo, taskId)}work`, work);
  await setRef(repo, `${pinsOf(repo, taskId)}merge`, commit);
  let stripped = { untracked: [] as string[], isSetupDue: false };
  if (record?.attempt === attempt) {
    writeRecord(repo, taskId, { ...record, state: "away" });
    stripped = await strip(repo, work, preparation);
  } else await saveWork(repo, taskId, record);
  await moveCheckout(
    repo,
    await keep(repo, taskId, { attempt, since, base: onto, tree }),
    commit,
    preparation,
    scanned,
  );
  if (conflicts.length > 0) await putBack(repo, taskId);
  if (record?.exact && onto === base) return merged;
  const untracked = stripped.untracked.slice(0, MAX_UNTRACKED);
  return { ...merged, ...(untracked.length > 0 && { untracked }), ...(stripped.isSetupDue && { isSetUpAnew: true }) };
};

export const land: Call<"land"> = async (repo, taskId, target, merged, left = []) => {
  const landing = await mutex(repo.commonDir, () => landOn(localBranch(repo, target), merged)).catch(async (error) => {
    // No ref holds a merge that needed no checks. If `git gc` has taken it, merging again gives it back.
    if (await hasCommit(repo, merged.commit)) throw error;
  });
  if (!landing) return undefined;
  const folder = folderOf(repo, taskId);
  const isSpent = (ref: string) => !left.some((attempt) => ref === attemptRef(repo, taskId, attempt));
  // The work has landed, whatever becomes of these. `kept` lists what is left over.
  const saved = await removeLanded(repo, taskId, merged).catch(() => undefined);
  await readRefs(repo, pinsOf(repo, taskId), `${repo.namespace}/tasks/${nameOf(taskId)}/`)
    .then((refs) => mutex(repo.commonDir, () => deleteRefs(repo, [...refs.keys()].filter(isSpent))))
    .catch(() => {});
  const unpushed = await unpushedIn(repo, merged.onto, merged.commit).catch(() => []);
  return {
    ...landing,
    ...(folder !== placeOf(repo, taskId) && { folder: basename(folder) }),
    ...(saved && { saved }),
    ...(unpushed.length > 0 && { unpushed }),
  };
};

/** A checkout that a person has edited counts as work again, and so as not reviewed. */
export async function requireUnedited(
  repo: Repository,
  taskId: string,
  record?: CheckoutRecord,
): Promise<(Scan & { isAsReviewed: boolean }) | undefined> {
  if (!record || record.state === "away") return undefined;
  if (record.state === "reviewed") {
    const { scanned, byHand, byChecks, fromChecks } = await sinceReview(repo, taskId, record);
    if (byHand.length === 0) {
      const ofTheWork = byChecks.filter(([, , meant]) => meant);
      await saveChanged(repo, taskId, record.attempt, ofTheWork);
      // What checks left is about to be set aside, which would outdate the scan.
      return fromChecks.length === 0 ? { ...scanned, isAsReviewed: byChecks.length === 0 } : undefined;
    }
    await putBack(repo, taskId);
    await reopen(repo, taskId, record);
  }
  throw new CheckoutChanged("edited");
}

async function removeLanded(
  repo: Repository,
  taskId: string,
  { commit: landed, batch }: Merge,
): Promise<string | undefined> {
  if (batch) await saveLateEdits(repo, taskId);
  const record = await readRecord(repo, taskId);
  const saved = record && (await saveNamed(repo, taskId, record, landed));
  await releaseCheckout(repo, taskId);
  return saved;
}

export function pinsOf({ namespace }: Repository, taskId: string): string {
  return `${namespace}/pins/${nameOf(taskId)}/`;
}
