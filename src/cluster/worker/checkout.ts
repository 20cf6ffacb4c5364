// A worker's checkouts. They are only a cache of what is on the remote, which saves running setup again.

import { isDeepStrictEqual } from "node:util";
import { sandboxOf } from "../../domain/config/sandbox.js";
import { commandEnv, secretValues } from "../../domain/config/secrets.js";
import type { Preparation } from "../../domain/ports/checkouts.js";
import { failedSetupText } from "../../domain/tasks/inbox-text.js";
import { PolpoError } from "../../lib/errors.js";
import { createRedactor } from "../../lib/redact.js";
import { createCheckout, moveCheckout, readWork, reopen, strip } from "../../workspace/checkouts/checkout.js";
import { commitTree, treeOf } from "../../workspace/checkouts/commits.js";
import { type CheckoutRecord, discard, readRecord, writeRecord } from "../../workspace/checkouts/record.js";
import { withoutSecrets } from "../../workspace/checkouts/redaction.js";
import type { Repository } from "../../workspace/checkouts/repository.js";
import { putBack } from "../../workspace/checkouts/untracked-files.js";
import { readCheckpoint, writeCheckpoint } from "../queue/checkpoint.js";
import { withRemote } from "../queue/remote.js";
import type { CheckoutRow } from "../queue/rows.js";
import type { WorkerContext } from "./context.js";
import { copyStashes, restoreStashes } from "./stashes.js";

/** `settings.setup` failed on a commit that the agent has had no hand in. */
export class SetupFailed extends PolpoError {}

/** The message of a commit that never leaves this worker. It has the files that its parent, a checkpoint, omits. */
const WHOLE = "With the files that hold secrets";

/** Gives the checkout its row's `work`, for an agent. Resolves with the files whose changes stayed behind. */
export function openForRun(context: WorkerContext, checkout: CheckoutRow, signal: AbortSignal): Promise<string[]> {
  const taskId = checkout.task_id;
  context.states.delete(taskId);
  return withRemote(
    context,
    async ({ repo, remote }) => {
      await remote.fetch(checkout.work, checkout.base);
      const preparation = preparationOf(context, checkout, signal);
      let record = await readRecord(repo, taskId).catch(() => undefined);
      if (record?.attempt !== checkout.attempt) {
        record = await recreate(repo, checkout, preparation);
        if (checkout.work === checkout.base) return [];
      }
      const { stashes, omitted } = await readCheckpoint(repo, checkout);
      const isWhole = omitted.length > 0 && (await isWholeOf(repo, record.held, checkout.work));
      // One that is still `working` was cut off, and has more than the checkpoint.
      const isAsLeft =
        record.state === "reviewed" && (isWhole || record.held === checkout.work) && record.base === checkout.base;
      if (!isAsLeft) record = await moveTo(repo, checkout, checkout.work, preparation);
      await restoreStashes(repo, taskId, stashes);
      await putBack(repo, taskId);
      await reopen(repo, taskId, record);
      return isAsLeft && isWhole ? [] : omitted;
    },
    signal,
  );
}

/**
 * The files as they stand, in a commit on the row's `base`, or in its `work` if that has them. Checkpoints do not build on
 * each other, so that a file which came and went is in none that is kept.
 */
export function commitWork(
  context: WorkerContext,
  checkout: CheckoutRow,
  { isFinal, stashCopies }: { isFinal: boolean; stashCopies: Map<string, string> },
): Promise<string> {
  const { task_id: taskId, work: last } = checkout;
  return withRemote(context, async ({ repo }) => {
    const record = await readRecord(repo, taskId);
    if (!record) throw new PolpoError("internal", "its checkout is gone");
    const [found, before] = await Promise.all([
      readWork(repo, taskId, record),
      readCheckpoint(repo, checkout),
      context.readSecrets(),
    ]);
    const secrets = secretsOf(context, checkout);
    const checkpoint = {
      ...(await withoutSecrets(repo, before.tree, found, secrets)),
      stashes: await copyStashes(repo, checkout, secrets, stashCopies),
    };
    checkpoint.omitted = createRedactor(secrets).deep(checkpoint.omitted);
    const work = isDeepStrictEqual(checkpoint, before) ? last : await writeCheckpoint(repo, checkout, checkpoint);
    if (!isFinal) return work;
    const held = checkpoint.omitted.length > 0 ? await commitTree(repo, found, [work], `${WHOLE}\n`) : work;
    writeRecord(repo, taskId, { ...record, held, state: "reviewed" });
    context.states.set(taskId, held);
    return work;
  });
}

/**
 * Gives the checkout its row's `shown` commit, and nothing else but what setup makes, so that a check comes out the same
 * on every worker. Resolves with the agent's files that were set aside for that.
 */
export function openForChecks(context: WorkerContext, checkout: CheckoutRow, signal: AbortSignal): Promise<string[]> {
  const { task_id: taskId, base, shown } = checkout;
  const isAsLeft = context.states.get(taskId) === shown;
  context.states.delete(taskId);
  return withRemote(
    context,
    async ({ repo, remote }) => {
      const preparation = preparationOf(context, checkout, signal);
      const found = await readRecord(repo, taskId).catch(() => undefined);
      const record = found?.attempt === checkout.attempt ? found : undefined;
      if (!isAsLeft || !record) await remote.fetch(shown, checkout.work, base);
      const { untracked, isSetupDue } = record
        ? await strip(repo, shown, preparation)
        : { untracked: [], isSetupDue: true };
      if (isAsLeft && !isSetupDue) return untracked;
      if (!record) await recreate(repo, checkout, preparation);
      await moveTo(repo, checkout, shown, preparation);
      return untracked;
    },
    signal,
  );
}

async function isWholeOf({ git }: Repository, commit: string, work: string): Promise<boolean> {
  return (await git(["log", "-1", "--no-show-signature", "--format=%P %s", commit, "--"])) === `${work} ${WHOLE}`;
}

async function recreate(repo: Repository, checkout: CheckoutRow, preparation: Preparation): Promise<CheckoutRecord> {
  const { record, failedSetup } = await createCheckout(repo, checkout, preparation);
  if (!failedSetup) return writeRecord(repo, checkout.task_id, record);
  await discard(repo, checkout.task_id);
  throw new SetupFailed("invalid_config", failedSetupText(failedSetup));
}

async function moveTo(
  repo: Repository,
  checkout: CheckoutRow,
  commit: string,
  preparation: Preparation,
): ReturnType<typeof moveCheckout> {
  return moveCheckout(repo, { ...checkout, tree: await treeOf(repo, checkout.work) }, commit, preparation);
}

function preparationOf(context: WorkerContext, checkout: CheckoutRow, signal: AbortSignal): Preparation {
  const { setup, copyFiles: copy = [], checkTimeout: timeoutMs } = context.config.settings;
  const { task_id: taskId, pass_env: names } = checkout;
  const env = commandEnv(context.env, names, taskId);
  const sandbox = sandboxOf(context.config.settings, undefined, context.env);
  const onProgress = (message: string) => context.info(`${taskId}: ${message}`);
  const redact = secretsOf(context, checkout);
  return { taskId, sandbox, isSetup: true, setup, copy, env, redact, timeoutMs, signal, onProgress };
}

function secretsOf({ secrets, env }: WorkerContext, checkout: CheckoutRow): string[] {
  return [...secrets, ...secretValues(env, checkout.pass_env)];
}
