import { fromPromise, type PromiseActorLogic } from "xstate";
import type { CheckResult } from "../domain/expectation.js";
import type { TaskContext } from "../domain/task.js";
import type { Answer, Classification, Launch, Remains } from "../machines/task/events.js";
import type { TaskEffectInput } from "../machines/task/setup.js";
import { answer, classify } from "./clarify.js";
import type { Core } from "./core.js";
import { withRoom } from "./room.js";

type Effect<Output> = PromiseActorLogic<Output, TaskEffectInput>;

export interface TaskEffects {
  startRun: Effect<Launch>;
  stopRun: Effect<Remains>;
  classify: Effect<Classification>;
  answer: Effect<Answer>;
  runCheck: Effect<CheckResult>;
}

/** What the task machine's effects do. Each is safe to repeat, since a restored actor runs its effect again. */
export function taskEffects(core: Core): TaskEffects {
  function effect<Output>(act: (task: TaskContext, signal: AbortSignal) => Promise<Output>): Effect<Output> {
    return fromPromise(async ({ input, signal }) => {
      // XState starts an effect just before it publishes the snapshot that holds it. Persist first, then act.
      await Promise.resolve();
      await core.writer.stored();
      const record = core.board.record(input.taskId);
      // Left unsettled, the effect stays in the stored snapshot for the next supervisor to run.
      if (!record || !core.supervisingSince || signal.aborted) return new Promise<never>(() => {});
      return core.track(act(record.snapshot.context, signal));
    });
  }

  return {
    startRun: effect((task, signal) => withRoom(core, task.spec.id, signal, () => core.runs.start(task, signal))),
    stopRun: effect((task, signal) => withRoom(core, task.spec.id, signal, () => core.runs.stop(task))),
    classify: effect((task, signal) => classify(core, task, signal)),
    answer: effect((task, signal) => answer(core, task, signal)),
    runCheck: effect((task, signal) => withRoom(core, task.spec.id, signal, () => runCheck(core, task, signal))),
  };
}

async function runCheck(core: Core, task: TaskContext, signal: AbortSignal): Promise<CheckResult> {
  const { workspaces } = core.ports;
  const { spec, checks } = task;
  const expectation = spec.expectations[checks.length];
  if (!expectation) throw new Error(`"${spec.title}" has no check left to run`);
  // The same check may still be running for a supervisor that was killed.
  await workspaces.reapChecks();
  const workspace = await workspaces.open(spec);
  const env = core.commandEnv(task);
  const timeoutMs = core.config.settings.checkTimeout;
  return workspace.check(expectation, { taskId: spec.id, env, redact: core.secrets, timeoutMs, signal });
}
