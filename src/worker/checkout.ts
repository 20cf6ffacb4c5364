// A worker's checkouts. They are only a cache of what is on the remote, which saves running setup again.
import { readdir } from "node:fs/promises";
import { PolpoError } from "../domain/errors.js";
import type { CheckResult } from "../domain/expectation.js";
import type { Preparation } from "../domain/ports/checkouts.js";
import { commandEnv, secretValues } from "../domain/secrets.js";
import { reaching } from "../queue/reach.js";
import type { Bench } from "../queue/rows.js";
import { changesManifest, cut, move, readWork, reopen } from "../workspace/checkouts/checkout.js";
import { treeOf } from "../workspace/checkouts/commits.js";
import { discard, readFacts, writeFacts } from "../workspace/checkouts/facts.js";
import { idOf, nameOf } from "../workspace/checkouts/layout.js";
import type { Repository } from "../workspace/checkouts/repository.js";
import { putBack, setAside } from "../workspace/checkouts/strays.js";
import { undefinedIfMissing } from "../workspace/read-text.js";
import type { Shop } from "./shop.js";

/** Gives the checkout the bench's work, for an agent. Resolves with the setup that failed, if one did on a fresh start. */
export function openForRun(shop: Shop, bench: Bench, signal: AbortSignal): Promise<CheckResult | undefined> {
  const taskId = bench.task_id;
  shop.states.delete(taskId);
  return reaching(shop, async ({ repo, remote }) => {
    await remote.fetch(bench.work, bench.base);
    const preparation = preparationOf(shop, bench, signal);
    let facts = await readFacts(repo, taskId).catch(() => undefined);
    if (facts?.attempt !== bench.attempt) {
      const made = await cut(repo, bench, preparation);
      if (made.failedSetup && bench.position === 0) return discard(repo, taskId).then(() => made.failedSetup);
      facts = writeFacts(repo, taskId, made.facts);
      if (bench.work === bench.base) return undefined;
    }
    // One that is still `working` was cut off, and has more than the checkpoint.
    if (facts.state !== "reviewed" || facts.held !== bench.work || facts.base !== bench.base)
      facts = await moveTo(repo, bench, bench.work, preparation);
    await putBack(repo, taskId);
    await reopen(repo, taskId, facts);
    return undefined;
  });
}

/** The commit of the files as they stand, on top of `last`. It is `last` itself if nothing has changed. */
export function commitWork(
  shop: Shop,
  taskId: string,
  last: string,
  { isFinal }: { isFinal: boolean },
): Promise<string> {
  return reaching(shop, async ({ repo }) => {
    const facts = await readFacts(repo, taskId);
    if (!facts) throw new PolpoError("internal", "its checkout is gone");
    const [tree, before] = await Promise.all([readWork(repo, taskId, facts), treeOf(repo, last)]);
    const input = `Work of task ${nameOf(taskId)}, not landed\n`;
    const work = tree === before ? last : await repo.git(["commit-tree", "--no-gpg-sign", "-p", last, tree], { input });
    if (isFinal) {
      writeFacts(repo, taskId, { ...facts, held: work, state: "reviewed" });
      shop.states.set(taskId, work);
    }
    return work;
  });
}

/**
 * Gives the checkout the bench's shown commit, and nothing else but what setup makes, so that a check comes out the same
 * on every worker. Resolves with the agent's files that were set aside for that.
 */
export function openForChecks(shop: Shop, bench: Bench, signal: AbortSignal): Promise<string[]> {
  const { task_id: taskId, base, shown } = bench;
  const isAsLeft = shop.states.get(taskId) === shown;
  shop.states.delete(taskId);
  return reaching(shop, async ({ repo, remote }) => {
    const preparation = preparationOf(shop, bench, signal);
    const facts = await readFacts(repo, taskId).catch(() => discard(repo, taskId).then(() => undefined));
    const strays = facts?.attempt === bench.attempt ? await setAside(repo, preparation) : [];
    if (facts && isAsLeft) {
      // What the agent installed by hand must not be what makes the checks pass.
      if (!preparation.setup || !(await changesManifest(repo, base, shown))) return strays;
      writeFacts(repo, taskId, { ...facts, isSetupDue: true });
    }
    await remote.fetch(shown, bench.work, base);
    await moveTo(repo, bench, shown, preparation);
    return strays;
  });
}

/** The tasks that have a checkout here. */
export async function checkoutsOf({ site }: Shop): Promise<string[]> {
  const names = (await readdir(site.root).catch(undefinedIfMissing)) ?? [];
  return names.filter((name) => !name.includes(".")).map(idOf);
}

async function moveTo(
  repo: Repository,
  bench: Bench,
  commit: string,
  preparation: Preparation,
): ReturnType<typeof move> {
  return move(repo, { ...bench, tree: await treeOf(repo, bench.work) }, commit, preparation);
}

function preparationOf({ config, env, secrets }: Shop, bench: Bench, signal: AbortSignal): Preparation {
  const { setup, copyFiles: copy = [], checkTimeout: timeoutMs } = config.settings;
  const { task_id: taskId, pass_env: names } = bench;
  const redact = [...secrets, ...secretValues(env, names)];
  return { taskId, setup, copy, env: commandEnv(env, names, taskId), redact, timeoutMs, signal };
}
