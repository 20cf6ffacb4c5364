// The calls of the port. Each orders its steps so that a repeat finishes what a kill cut off.

import { CheckoutChanged, type Checkouts, type KeptWork } from "../../domain/ports/checkouts.js";
import { type Compose, createLocalWorkspaces } from "../local.js";
import { stackOn } from "./batch.js";
import { lastClaimed, localBranch } from "./branches.js";
import { lastKept, mutex } from "./call.js";
import { changeSetOf } from "./change-set.js";
import { moveCheckout, saveWork } from "./checkout.js";
import { keptRefs, landedBetween } from "./commits.js";
import { composeFromCommits } from "./compose.js";
import { isFolder, sizeOfTree } from "./folders.js";
import { throwIfDiskFull } from "./full-disk.js";
import { notByHand, readLog } from "./hand-edits.js";
import { land, merge, pinsOf, requireUnedited } from "./landing-calls.js";
import type { Layout } from "./layout.js";
import { pruneRefs } from "./prune.js";
import { asideOf, discard, folderOf, placeOf, readRecord, tasksWithCheckouts } from "./record.js";
import { filesWithSecrets } from "./redaction.js";
import { readRefs, setRef } from "./refs.js";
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
import { forgetOrigin, releaseCheckout, removeLeftSpares, removeSpares } from "./spares.js";
import { listAside, putBack, setAside } from "./untracked-files.js";
import { hasFailed, withUntracked } from "./untracked-hint.js";
import { diff, inexact, noteEdits, prepare, saveEditsWhileAway, snapshot } from "./work-calls.js";
import { followProject } from "./write-files.js";

export type Calls = Omit<Checkouts, "dirOf" | "withFilesAside"> & { compose: Compose };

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
        await saveEditsWhileAway(repo, taskId);
        return work(repo);
      }),
    );
  return {
    uncommitted: () => uncommitted(layout),
    prepare: (about, how) => forTask(how.taskId, (repo) => prepare(repo, about, how)),
    snapshot: (taskId, how) => forTask(taskId, (repo) => snapshot(repo, taskId, how)),
    async duringCheck(taskId, act, secrets = []) {
      if (readLog(layout, taskId)?.waitedAt) await forTask(taskId, (repo) => noteEdits(repo, taskId));
      const result = await notByHand(layout, taskId, act);
      await throwIfDiskFull(layout, result);
      if ((await readRecord(layout, taskId))?.exact === "before")
        await forTask(taskId, (repo) => inexact(repo, taskId));
      if (!hasFailed(result) || !isFolder(asideOf(layout, taskId))) return result;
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
      forTask(taskId, async (repo) => {
        forgetOrigin(repo, taskId);
        // From here on, what the check of a killed supervisor writes would pass for a person's edit.
        await createLocalWorkspaces(repo.paths).reapChecks();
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
        if (!isFolder(dir)) continue;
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

async function kept(layout: Layout): Promise<KeptWork[]> {
  const refs = (await repositoryInfo(layout).then(keptRefs, undefinedIfUnusable)) ?? new Map<string, string[]>();
  const present = new Set(await tasksWithCheckouts(layout));
  return [...new Set([...present, ...refs.keys()])].sort().map((taskId) => ({
    taskId,
    ...(present.has(taskId) && { dir: layout.dirOf(taskId) }),
    refs: refs.get(taskId) ?? [],
  }));
}

/** False if it stays, since no ref can hold its work. */
async function remove(repo: Repository, taskId: string): Promise<boolean> {
  const record = await readRecord(repo, taskId);
  const isSaved = await saveWork(repo, taskId, record).then(() => true, undefinedIfUnusable);
  forgetOrigin(repo, taskId);
  if (isSaved) await discard(repo, taskId);
  return isSaved === true;
}
