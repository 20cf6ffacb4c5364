// The port for checkouts, where workers hold the files. The supervisor deals in commits alone, and keeps nothing that a
// standby would miss: objects are on the remote, and what they are for is in the database.

import { newId } from "../../domain/ids.js";
import type { Checkouts } from "../../domain/ports/checkouts.js";
import { createKeyedMutex } from "../../lib/mutex.js";
import { stackOn } from "../../workspace/checkouts/batch.js";
import { createCalls } from "../../workspace/checkouts/calls.js";
import { changeSetOf, patchOf } from "../../workspace/checkouts/change-set.js";
import { landedBetween } from "../../workspace/checkouts/commits.js";
import { landOn, mergeOnto, startOf } from "../../workspace/checkouts/landing.js";
import { filesWithSecrets } from "../../workspace/checkouts/redaction.js";
import { requireRemote, workRefs } from "../../workspace/checkouts/remote.js";
import { recover, repositoryInfo } from "../../workspace/checkouts/repository.js";
import { restartAtHead } from "../../workspace/checkouts/restart.js";
import { historyOf } from "../../workspace/checkouts/results.js";
import { remoteBranch } from "./branches.js";
import { readCheckpoint } from "./checkpoint.js";
import { type RemoteContext, withRemote } from "./remote.js";
import { findCheckoutRow, requireCheckoutRow } from "./rows.js";

/** `dropCopy` removes the supervisor's own copy of a task's files. */
export function queuedCheckouts(context: RemoteContext, dropCopy: (taskId: string) => Promise<void>): Checkouts {
  const { db, layout } = context;
  const mutex = createKeyedMutex();
  const show = (taskId: string, commit?: string) =>
    db.query("UPDATE benches SET shown = coalesce($2, work), checked = '[]' WHERE task_id = $1", [taskId, commit]);

  return {
    dirOf: layout.dirOf,
    async uncommitted() {
      requireRemote(await repositoryInfo(layout), context.remoteName);
      return createCalls(layout).uncommitted();
    },
    prepare: ({ attempt, target, needs, keepsWork, left = [] }, { taskId }) =>
      withRemote(context, async (access) => {
        const { repo } = access;
        await mutex(layout.root, () => recover(repo));
        // A worker makes the new attempt's checkout from the row's work.
        if (keepsWork)
          await db.query("UPDATE benches SET attempt = $2, position = 0 WHERE task_id = $1 AND attempt <> ALL($3)", [
            taskId,
            attempt,
            [attempt, ...left],
          ]);
        const checkout = await findCheckoutRow(db, taskId);
        const onRemote = remoteBranch(access, target);
        if (checkout?.attempt === attempt) {
          const { branch } = await mutex(target.id, onRemote.tip);
          await show(taskId);
          return { branch, base: checkout.base };
        }
        const { commit: base, ...start } = await mutex(target.id, () => startOf(onRemote, needs));
        // A task that has landed and is reopened goes on from the end of its conversation.
        await db.query(
          `INSERT INTO benches (task_id, attempt, since, base, work, shown, position)
          VALUES ($1, $2, $3, $3, $3, $3, (SELECT count(*) FROM transcript_lines WHERE session_id = $2)) ON CONFLICT (task_id)
          DO UPDATE SET attempt = $2, since = $3, base = $3, work = $3, shown = $3, position = 0, checked = '[]'`,
          [taskId, attempt, base],
        );
        return { ...start, base };
      }),
    snapshot: (taskId) =>
      withRemote(context, async ({ repo, remote }) => {
        const { since, base, work } = await requireCheckoutRow(db, taskId);
        await Promise.all([remote.fetch(work, since), show(taskId)]);
        return { since, base, work, ...(await changeSetOf(repo, base, work)) };
      }),
    restart: async (target, base) =>
      base === undefined
        ? undefined
        : withRemote(context, (access) => mutex(target.id, () => restartAtHead(remoteBranch(access, target), base))),
    duringCheck: (_, act) => act(),
    merge: (about, { taskId }) =>
      withRemote(context, async (access) => {
        const { repo, remote } = access;
        const tip = await mutex(about.target.id, remoteBranch(access, about.target).tip);
        await remote.fetch(about.work, about.since);
        const merged = await mergeOnto(repo, taskId, tip, about);
        const { onto, commit } = merged;
        const ref = `${workRefs(taskId)}merge-${commit.slice(0, 12)}`;
        await remote.push(commit, ref);
        await db.query(
          `UPDATE benches SET base = $2, work = $3, shown = $3, checked = '[]', refs = array_append(array_remove(refs, $4), $4)
          WHERE task_id = $1`,
          [taskId, onto, commit, ref],
        );
        return merged;
      }),
    stack: (target, works) =>
      withRemote(context, async (access) => {
        const { repo, remote } = access;
        const tip = await mutex(target.id, remoteBranch(access, target).tip);
        await remote.fetch(...works.map(({ work }) => work));
        return stackOn(repo, tip, target, works, (commit, taskId) => remote.push(commit, `${workRefs(taskId)}batch`));
      }),
    // A worker's checkout only repeats what the remote holds.
    isUnedited: async () => true,
    switchTo: async (commit, { taskId }) => void (await show(taskId, commit)),
    // What a worker sets aside for checks, it puts back by itself before the next run.
    putBack: async (taskId) => void (await show(taskId)),
    filesWithSecrets: (commits, secrets) =>
      withRemote(context, async ({ repo, remote }) => {
        await remote.fetch(commits.work);
        // The worker has held back what it knew of. This machine may know of more.
        const { omitted } = await readCheckpoint(repo, commits);
        return [...new Set([...omitted, ...(await filesWithSecrets(repo, commits.base, commits.work, secrets))])];
      }),
    landedBetween: (since, tip) =>
      withRemote(context, async ({ repo, remote }) => {
        await remote.fetch(since, tip);
        return landedBetween(repo, since, tip);
      }),
    changeOf: ({ onto, commit }) =>
      withRemote(context, async ({ repo, remote }) => {
        await remote.fetch(commit, onto);
        return changeSetOf(repo, onto, commit);
      }),
    land: (taskId, target, merged, left = []) =>
      withRemote(context, async (access) => {
        const landing = await mutex(target.id, () => landOn(remoteBranch(access, target), merged));
        if (!landing) return undefined;
        // The work has landed, whatever becomes of these. The remote's refs do not tell attempts apart.
        await Promise.allSettled([left.length === 0 && access.remote.dropWork(taskId), dropCopy(taskId)]);
        await db.query("DELETE FROM benches WHERE task_id = $1", [taskId]);
        return landing;
      }),
    diff: (taskId, given, limit) =>
      withRemote(context, async ({ repo, remote }) => {
        const change = given ?? (await findCheckoutRow(db, taskId));
        if (!change) return { patch: "", truncated: false };
        await remote.fetch(change.work);
        return patchOf(repo, change.base, change.work, limit);
      }),
    history: (target, since) =>
      withRemote(context, async (access) => {
        const { commit } = await mutex(target.id, remoteBranch(access, target).tip);
        return historyOf(access.repo, since ?? commit, commit);
      }),
    async openAt(commit, { taskId, passEnv = [] }, label) {
      // A new attempt, so that no worker takes a checkout that it still has for this one.
      await db.query(
        `INSERT INTO benches (task_id, attempt, since, base, work, shown, label, pass_env) VALUES ($1, $2, $3, $3, $3, $3, $4, $5)
        ON CONFLICT (task_id) DO UPDATE
        SET attempt = $2, since = $3, base = $3, work = $3, shown = $3, checked = '[]', label = $4, pass_env = $5`,
        [taskId, newId("f"), commit, label ?? null, passEnv],
      );
      return undefined;
    },
    async drop(taskId) {
      await dropCopy(taskId);
      await db.query("DELETE FROM benches WHERE task_id = $1", [taskId]);
    },
    withFilesAside: () => [],
    close: async () => {},
    async kept() {
      const rows = await db.query<{ task_id: string; refs: string[] }>(
        "SELECT task_id, refs FROM benches WHERE refs <> '{}' ORDER BY task_id",
      );
      return rows.map(({ task_id: taskId, refs }) => ({ taskId, refs }));
    },
    async remove(taskIds, { dryRun }) {
      // Each worker then removes what it has of these by itself.
      if (!dryRun) await db.query("UPDATE benches SET worker_id = NULL WHERE task_id = ANY($1)", [taskIds]);
      return { count: 0, bytes: 0 };
    },
    prune: async () => ({ count: 0, unlanded: 0 }),
  };
}
