// The calls of the port. Each orders its steps so that a repeat finishes what a kill cut off.

import { basename } from "node:path";
import { CheckoutChanged, type Checkouts, type KeptWork, type Preparation } from "../../domain/ports/checkouts.js";
import type { Merge } from "../../domain/review/work.js";
import { PolpoError } from "../../lib/errors.js";
import { createKeyedMutex } from "../../lib/mutex.js";
import type { Compose } from "../local.js";
import { saveLateEdits, stackOn } from "./batch.js";
import { lastClaimed, localBranch } from "./branches.js";
import { carryOver } from "./carry-over.js";
import { changeSetOf, patchOf } from "./change-set.js";
import { moveCheckout, readWork, reopen, saveWork, sinceReview, strip } from "./checkout.js";
import { attemptRef, type Kept, keep, keptRefs, landedBetween, readKept, treeOf } from "./commits.js";
import { composeFromCommits } from "./compose.js";
import { isFolder, sizeOfTree } from "./folders.js";
import { throwIfDiskFull } from "./full-disk.js";
import { notByHand, startLog } from "./hand-edits.js";
import { landOn, mergeOnto, type Start, startOf, unpushedIn } from "./landing.js";
import { type Layout, nameOf } from "./layout.js";
import { pruneRefs } from "./prune.js";
import {
  asideOf,
  type CheckoutRecord,
  discard,
  folderOf,
  placeOf,
  readRecord,
  tasksWithCheckouts,
  writeRecord,
} from "./record.js";
import { filesWithSecrets } from "./redaction.js";
import { deleteRefs, readRefs, setRef } from "./refs.js";
import {
  headOf,
  isPolpos,
  projectPath,
  type Repository,
  recover,
  repositoryInfo,
  undefinedIfUnusable,
  withRepository,
} from "./repository.js";
import { restartAtHead } from "./restart.js";
import { historyOf, openAt } from "./results.js";
import { claimRoot } from "./root.js";
import type { Scan } from "./scan.js";
import { forgetOrigin, openCheckout, releaseCheckout, removeLeftSpares, removeSpares } from "./spares.js";
import { inverse, listingOf, revert, writeTree } from "./trees.js";
import { listAside, putBack, saveChanged, saveNamed, setAside } from "./untracked-files.js";
import { hasFailed, MAX_UNTRACKED, withUntracked } from "./untracked-hint.js";
import { followProject } from "./write-files.js";

type Call<Name extends keyof Checkouts> = (
  repo: Repository,
  ...args: Parameters<Checkouts[Name]>
) => ReturnType<Checkouts[Name]>;

/** For each checkout and each repository's branches, whichever orchestrator in this process makes the call. */
const mutex = createKeyedMutex();

export type Calls = Omit<Checkouts, "dirOf"> & { compose: Compose };

export function createCalls(layout: Layout): Calls {
  let isSwept = false;
  const forTask = <T>(taskId: string, work: (repo: Repository) => Promise<T>) =>
    mutex(placeOf(layout, taskId), () =>
      withRepository(layout, async (repo) => {
        await mutex(layout.root, async () => {
          await recover(repo);
          await claimRoot(layout.root, layout.dir, () => followProject(repo));
          if (!isSwept) await removeLeftSpares(layout);
          isSwept = true;
        });
        return work(repo);
      }),
    );
  return {
    uncommitted: () => uncommitted(layout),
    prepare: (about, how) => forTask(how.taskId, (repo) => prepare(repo, about, how)),
    snapshot: (taskId, how) => forTask(taskId, (repo) => snapshot(repo, taskId, how)),
    async duringCheck(taskId, act, secrets = []) {
      const result = await notByHand(layout, taskId, act);
      await throwIfDiskFull(layout, result);
      if ((await readRecord(layout, taskId))?.exact === "before")
        await forTask(taskId, (repo) => inexact(repo, taskId));
      if (!hasFailed(result) || !(await isFolder(asideOf(layout, taskId)))) return result;
      return withUntracked(result, await withRepository(layout, (repo) => listAside(repo, taskId)), secrets);
    },
    compose: (taskId, ...rest) =>
      forTask(taskId, async (repo) => composeFromCommits(repo, taskId, await lastKept(repo, taskId), ...rest)),
    merge: (about, how) => forTask(how.taskId, (repo) => merge(repo, about, how)),
    stack: (target, works) =>
      forTask(target.id, async (repo) =>
        stackOn(repo, await mutex(repo.commonDir, localBranch(repo, target).tip), target, works, (commit, taskId) =>
          setRef(repo, `${pinsOf(repo, taskId)}batch`, commit),
        ),
      ),
    isUnedited: (taskId, attempt) =>
      forTask(taskId, async (repo) => {
        const record = await readRecord(repo, taskId);
        if (record?.attempt !== attempt) return true;
        return requireUnedited(repo, taskId, record).then(
          () => true,
          (error) => (error instanceof CheckoutChanged ? false : Promise.reject(error)),
        );
      }),
    switchTo: (commit, how) =>
      forTask(how.taskId, async (repo) => {
        const scanned = await requireUnedited(repo, how.taskId, await readRecord(repo, how.taskId));
        await setAside(repo, how);
        await moveCheckout(repo, await lastKept(repo, how.taskId), commit, how, scanned);
      }),
    putBack: (taskId) =>
      forTask(taskId, (repo) => {
        forgetOrigin(repo, taskId);
        return putBack(repo, taskId);
      }),
    filesWithSecrets: ({ base, work }, secrets) =>
      withRepository(layout, (repo) => filesWithSecrets(repo, base, work, secrets)),
    landedBetween: (...range) => withRepository(layout, (repo) => landedBetween(repo, ...range)),
    changeOf: ({ onto, commit }) => withRepository(layout, (repo) => changeSetOf(repo, onto, commit)),
    land: (taskId, ...rest) => forTask(taskId, (repo) => land(repo, taskId, ...rest)),
    diff: (...args) => withRepository(layout, (repo) => diff(repo, ...args)),
    history: (target, since) =>
      withRepository(layout, async (repo) => {
        const { commit } = await mutex(repo.commonDir, localBranch(repo, target).tip);
        return historyOf(repo, since ?? commit, commit);
      }),
    openAt: (commit, how) => forTask(how.taskId, (repo) => openAt(repo, commit, how)),
    drop: (taskId) => mutex(placeOf(layout, taskId), () => releaseCheckout(layout, taskId)),
    close: () => removeSpares(layout),
    restart: (target, base) =>
      forTask(target.id, (repo) =>
        mutex(repo.commonDir, async () => {
          const claimed = await lastClaimed(repo, target);
          return claimed === undefined ? undefined : restartAtHead(localBranch(repo, target), base ?? claimed);
        }),
      ),
    kept: () => kept(layout),
    async remove(taskIds, { dryRun }) {
      const freed = { count: 0, bytes: 0 };
      for (const taskId of new Set(taskIds)) {
        const dir = folderOf(layout, taskId);
        if (!(await isFolder(dir))) continue;
        const bytes = (await sizeOfTree(dir)) + (await sizeOfTree(`${dir}.copy`));
        if (!dryRun && !(await forTask(taskId, (repo) => remove(repo, taskId)))) continue;
        freed.count++;
        freed.bytes += bytes;
      }
      return freed;
    },
    async prune(old, options) {
      if (!options.dryRun) await mutex(layout.root, () => removeLeftSpares(layout));
      const info = await repositoryInfo(layout).catch(undefinedIfUnusable);
      if (!info || (await readRefs(info, `${info.namespace}/`)).size === 0) return { count: 0, unlanded: 0 };
      return withRepository(layout, (repo) => mutex(repo.commonDir, () => pruneRefs(repo, old, options)));
    },
  };
}

async function uncommitted(layout: Layout): Promise<string[]> {
  const repo = await repositoryInfo(layout);
  await headOf(repo);
  // To see whether a submodule is dirty, git would run in it, with its config.
  const flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"];
  const entries = await repo.git.entries(["status", ...flags]);
  const paths = entries.map((entry) => entry.slice(3)).filter((path) => !isPolpos(repo, path));
  return [...new Set(paths.map((path) => projectPath(repo, path)))];
}

const prepare: Call<"prepare"> = async (repo, about, preparation) => {
  const { attempt, line: target, needs, hasBegun, keepsWork, left, folder } = about;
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

const snapshot: Call<"snapshot"> = async (repo, taskId, preparation) => {
  const record = await readRecord(repo, taskId);
  if (!record) throw new CheckoutChanged("lost");
  const isAtRest = record.state !== "away";
  if (isAtRest) startLog(repo, taskId);
  const isFirst = record.state === "working" && record.held === record.base;
  const kept = isAtRest
    ? await keep(repo, taskId, { ...record, tree: await readWork(repo, taskId, record) }, { isFirst })
    : await lastKept(repo, taskId);
  if (isAtRest) writeRecord(repo, taskId, { ...record, held: kept.work, state: "reviewed", exact: undefined });
  if (preparation) await clearForChecks(repo, kept, preparation);
  const { since, base, work } = kept;
  return { since, base, work, ...(await changeSetOf(repo, base, work)) };
};

const merge: Call<"merge"> = async (repo, about, preparation) => {
  const { attempt, line: target, since, base, work } = about;
  const { taskId } = preparation;
  const record = await readRecord(repo, taskId);
  const scanned = record?.attempt === attempt ? await requireUnedited(repo, taskId, record) : undefined;
  const merged = await mergeOnto(repo, taskId, await mutex(repo.commonDir, localBranch(repo, target).tip), about);
  const { onto, commit, conflicts } = merged;
  // Its checks passed on this very tree, so the checkout can stay as it is.
  if (scanned?.isAsReviewed && record?.exact && record.held === work && onto === base) {
    await setRef(repo, `${pinsOf(repo, taskId)}merge`, commit);
    return merged;
  }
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

const land: Call<"land"> = async (repo, taskId, target, merged, left = []) => {
  const landing = await mutex(repo.commonDir, () => landOn(localBranch(repo, target), merged));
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

const diff: Call<"diff"> = async (repo, taskId, change, limit) => {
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

async function kept(layout: Layout): Promise<KeptWork[]> {
  const refs = (await repositoryInfo(layout).then(keptRefs, undefinedIfUnusable)) ?? new Map<string, string[]>();
  const present = new Set(await tasksWithCheckouts(layout));
  return [...new Set([...present, ...refs.keys()])].sort().map((taskId) => ({
    taskId,
    ...(present.has(taskId) && { dir: layout.dirOf(taskId) }),
    refs: refs.get(taskId) ?? [],
  }));
}

/** A checkout that a person has edited counts as work again, and so as not reviewed. */
async function requireUnedited(
  repo: Repository,
  taskId: string,
  record?: CheckoutRecord,
): Promise<(Scan & { isAsReviewed: boolean }) | undefined> {
  if (!record || record.state === "away") return undefined;
  if (record.state === "reviewed") {
    const { scanned, byHand, byChecks, fromChecks } = await sinceReview(repo, taskId, record);
    if (byHand.length === 0) await saveChanged(repo, taskId, record.attempt, byChecks);
    // What checks left is about to be set aside, which would outdate the scan.
    if (byHand.length === 0)
      return fromChecks.length === 0 ? { ...scanned, isAsReviewed: byChecks.length === 0 } : undefined;
    await putBack(repo, taskId);
    await reopen(repo, taskId, record);
  }
  throw new CheckoutChanged("edited");
}

/** Leaves in the checkout only what will land, and what setup makes of that. */
async function clearForChecks(repo: Repository, kept: Kept, preparation: Preparation): Promise<void> {
  const { isSetupDue } = await strip(repo, kept.work, preparation);
  let record = await readRecord(repo, preparation.taskId);
  if (!record || isSetupDue || record.state === "away") record = await moveCheckout(repo, kept, kept.work, preparation);
  writeRecord(repo, preparation.taskId, { ...record, exact: "now" });
}

/** A check has run beside files that will not land, so the checks run again at the merge. */
async function inexact(repo: Repository, taskId: string): Promise<void> {
  const record = await readRecord(repo, taskId);
  if (record) writeRecord(repo, taskId, { ...record, exact: undefined });
}

/** False if it stays, since no ref can hold its work. */
async function remove(repo: Repository, taskId: string): Promise<boolean> {
  const record = await readRecord(repo, taskId);
  const isSaved = await saveWork(repo, taskId, record).then(() => true, undefinedIfUnusable);
  forgetOrigin(repo, taskId);
  if (isSaved) await discard(repo, taskId);
  return isSaved === true;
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

async function lastKept(repo: Repository, taskId: string): Promise<Kept> {
  const kept = await readKept(repo, taskId, (await readRecord(repo, taskId))?.attempt);
  if (kept) return kept;
  const message = `The checkout ${folderOf(repo, taskId)} is gone, and none of its work was kept. Retry the task.`;
  throw new PolpoError("invalid_config", message);
}

function pinsOf({ namespace }: Repository, taskId: string): string {
  return `${namespace}/pins/${nameOf(taskId)}/`;
}
