import { fromPromise, type PromiseActorLogic } from "xstate";
import { lackedBy } from "../../domain/extensions.js";
import { CheckoutChanged } from "../../domain/ports/checkouts.js";
import { OverBudget } from "../../domain/spend/allowance.js";
import type { TaskContext } from "../../domain/tasks/task.js";
import type { DepsOf } from "../../lib/deps-of.js";
import type { TaskEvent } from "../../machines/task/events.js";
import { taskMachine } from "../../machines/task/machine.js";
import type { TaskEffectInput } from "../../machines/task/setup.js";
import type { WorkQueue, Writer } from "../parts.js";
import { correct, judge } from "./assess.js";
import { audit } from "./audit.js";
import { checkBatch } from "./batch.js";
import { diff } from "./changes.js";
import { asCheck, runCheck } from "./check.js";
import { answer, classify } from "./clarify.js";
import { retryOnFullDisk } from "./full-disk.js";
import { beforeComplete } from "./hooks.js";
import { checkMerge, checkTip, land, merge, putBack } from "./land.js";
import { resolve, rewrite } from "./recover.js";
import { reopenCheckout } from "./reopen-checkout.js";
import { startRun, stopRun } from "./run.js";
import { runTrial } from "./trials.js";
import { failureFrom } from "./workspace.js";

export type EffectDeps = DepsOf<
  typeof retryOnFullDisk | typeof startRun | typeof answer | typeof judge | typeof land | typeof resolve
> & { writer: Writer; work: WorkQueue };

type Effect<Output> = (deps: EffectDeps, task: TaskContext, signal: AbortSignal) => Promise<Output>;

/** The task machine with its effects. Each is safe to repeat, since a restored actor runs its effect again. */
export function withEffects(deps: EffectDeps): typeof taskMachine {
  function effect<Output>(
    act: Effect<Output>,
    { needsExtensions = true } = {},
  ): PromiseActorLogic<Output, TaskEffectInput> {
    return fromPromise(async ({ input, signal }) => {
      // XState starts an effect just before it publishes the snapshot that holds it. Persist first, then act.
      await Promise.resolve();
      await deps.writer.stored();
      const task = deps.taskIndex.record(input.taskId)?.snapshot.context;
      const isLacking = task && needsExtensions && lackedBy(deps.project.extensions, task.spec);
      // Left unsettled, the effect stays in the stored snapshot for the next supervisor to run.
      if (!task || isLacking || !deps.supervisor.since || signal.aborted) return new Promise<never>(() => {});
      return deps.work
        .track(
          retryOnFullDisk(deps, input.taskId, signal, () => act(deps, task, signal)),
          input.taskId,
        )
        .catch((error) => {
          if (error instanceof CheckoutChanged && !signal.aborted)
            return interrupt(task, { type: "CHECKOUT_CHANGED", how: error.how }, error);
          if (!(error instanceof OverBudget) || signal.aborted) throw error;
          return interrupt(task, { type: "OVER_BUDGET", account: error.account }, error);
        });
    });
  }

  function onFiles<Output>(act: Effect<Output>): Effect<Output> {
    return (_, task, signal) =>
      act(deps, task, signal).catch((error) =>
        interrupt(task, { type: "WORKSPACE_FAILED", failure: failureFrom(deps, task, error, signal) }, error),
      );
  }

  /** Ends an effect with an event. The task leaves the effect's state, and so never sees `error`, unless that state ignores the event. */
  function interrupt({ spec }: TaskContext, event: TaskEvent, error: unknown): never {
    const record = deps.taskIndex.record(spec.id);
    if (record) deps.tasks.send(record, event);
    throw error;
  }

  return taskMachine.provide({
    actors: {
      startRun: effect(startRun),
      stopRun: effect(stopRun, { needsExtensions: false }),
      classify: effect(classify),
      answer: effect(answer),
      runCheck: effect(runCheck),
      runTrial: effect(runTrial),
      audit: effect(audit),
      judge: effect(judge),
      correct: effect(correct),
      diff: effect(onFiles(diff)),
      reopenCheckout: effect(onFiles(reopenCheckout)),
      checkBatch: effect(onFiles(checkBatch)),
      merge: effect(onFiles(merge)),
      checkMerge: effect(onFiles(checkMerge)),
      checkTip: effect(onFiles(checkTip)),
      putBack: effect(onFiles(putBack)),
      land: effect(onFiles(land), { needsExtensions: false }),
      runHooks: effect((_, task, signal) => asCheck(deps, task, () => beforeComplete(deps, task, signal))),
      resolve: effect(resolve),
      rewrite: effect(rewrite),
    },
  });
}
