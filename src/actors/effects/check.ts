import type { CheckOptions, ComposedTree, WorkspaceCheck } from "../../domain/ports/workspace.js";
import { nextCheck } from "../../domain/review/assessment.js";
import { type CheckResult, type Expectation, labelOf } from "../../domain/review/expectation.js";
import type { TaskContext } from "../../domain/tasks/task.js";
import { oneLine } from "../../lib/text.js";
import type { Agents, Checkouts, Logger, ParallelChecks, Project, RunControl, Secrets, Workspaces } from "../parts.js";
import { customCheck } from "./hooks.js";

type Deps = {
  log: Logger;
  launcher: RunControl;
  project: Project;
  secrets: Secrets;
  agents: Agents;
  workspaces: Workspaces;
  checkouts: Checkouts;
  parallelChecks: ParallelChecks;
};

interface TreeOptions extends Pick<CheckOptions, "signal" | "onNoTree"> {
  /** False if a failure is to be run again anyway, and so need not be repeated alone. */
  isFinal: boolean;
}

export async function runCheck(deps: Deps, task: TaskContext, signal: AbortSignal): Promise<CheckResult> {
  const expectation = nextCheck(task);
  if (!expectation || expectation.type === "llm_review")
    throw new Error(`"${task.spec.title}" has no check left to run`);
  // The same check may still be running for a supervisor that was killed. `file_exists` starts no process.
  if (expectation.type !== "file_exists") await deps.workspaces.reapChecks();
  return checkWith(deps, task, expectation, task, signal);
}

/** Runs one check where the task works, with the environment of the task that it belongs to. */
export function checkWith(
  deps: Deps,
  task: TaskContext,
  expectation: Exclude<Expectation, { type: "llm_review" }>,
  owner: TaskContext,
  signal: AbortSignal,
): Promise<CheckResult> {
  return inTurn(deps, task, expectation, owner, signal, async () => {
    if (expectation.type === "custom") return asCheck(deps, task, () => customCheck(deps, task, expectation, signal));
    const workspace = await deps.workspaces.open(task.spec);
    return asCheck(deps, task, () => workspace.check(expectation, optionsOf(deps, task, owner, signal)));
  });
}

/** Like `checkWith`, in a copy that holds `tree`. Undefined if that cannot be made. */
export async function checkOnTree(
  deps: Deps,
  task: TaskContext,
  tree: ComposedTree,
  expectation: WorkspaceCheck,
  owner: TaskContext,
  { signal, onNoTree, isFinal }: TreeOptions,
): Promise<CheckResult | undefined> {
  await deps.workspaces.reapChecks();
  const workspace = await deps.workspaces.open(task.spec);
  const options = { ...optionsOf(deps, task, owner, signal), onNoTree };
  const { result } = await inTurn(
    deps,
    task,
    expectation,
    owner,
    signal,
    async () => {
      const result = await workspace.checkOn(tree, expectation, options);
      return { result, passed: !isFinal || result?.passed !== false };
    },
    { isQuiet: true },
  );
  return result;
}

/**
 * A check that fails while another runs is tried again alone, and only that result counts. This holds in the merge queue and
 * across workers too. `isQuiet` is for a copy, where a failure is no news.
 */
function inTurn<Result extends { passed: boolean }>(
  deps: Deps,
  task: TaskContext,
  expectation: Expectation,
  owner: TaskContext,
  signal: AbortSignal,
  run: () => Promise<Result>,
  { isQuiet = false } = {},
): Promise<Result> {
  const [{ launcher }, { id }] = [deps, task.spec];
  if (expectation.type === "file_exists") return run();
  const label = oneLine(labelOf(expectation), 100);
  return deps.parallelChecks.run({
    run,
    mayRepeat: !task.spec.sideEffects && !owner.spec.sideEffects,
    onRepeat: () =>
      isQuiet || deps.log.info(`The check \`${label}\` failed while another ran, and is tried again alone.`, id),
    isStuck: () => "dispatch" in launcher && launcher.waitingFor(id)?.missing === "worker",
    signal,
  });
}

function optionsOf(deps: Deps, task: TaskContext, owner: TaskContext, signal: AbortSignal): CheckOptions {
  return {
    taskId: task.spec.id,
    env: deps.agents.commandEnv(owner),
    passEnv: deps.agents.passEnv(owner),
    ...deps.agents.sandbox(owner),
    redact: deps.secrets.values,
    timeoutMs: deps.project.config.settings.checkTimeout,
    signal,
  };
}

/** What `act` changes in the task's checkout is not taken for a person's edit. */
export function asCheck<T extends object>(deps: Deps, { spec }: TaskContext, act: () => Promise<T>): Promise<T> {
  return spec.isolated ? deps.checkouts.duringCheck(spec.id, act, deps.secrets.values) : act();
}
