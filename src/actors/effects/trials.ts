// The steps Before and Old tests: a task's checks, run on mixes of its starting tree and its work.
import type { ComposedTree } from "../../domain/ports/workspace.js";
import { type CheckResult, type Expectation, labelOf } from "../../domain/review/expectation.js";
import { nextTrial } from "../../domain/review/outcome.js";
import type { ProvingCheck, StoredProof, TreeName, Trial } from "../../domain/review/proof.js";
import { type Changes, checkedCommit } from "../../domain/review/work.js";
import { needsOf } from "../../domain/tasks/queries.js";
import type { TaskContext } from "../../domain/tasks/task.js";
import type { DepsOf } from "../../lib/deps-of.js";
import { isDiskUnwritable, messageOf } from "../../lib/errors.js";
import { excerpt, oneLine } from "../../lib/text.js";
import type { TrialResult } from "../../machines/task/events.js";
import { splitChange } from "../../review/guard/test-changes.js";
import { composeTree } from "../../review/guard/trees.js";
import type { Checkouts, Secrets, Snapshots, TaskPool } from "../parts.js";
import { checkOnTree } from "./check.js";

type Deps = DepsOf<typeof checkOnTree> & { tasks: TaskPool; snapshots: Snapshots };
type HistoryDeps = { tasks: TaskPool; checkouts: Checkouts };
type Evidence = Omit<StoredProof, "checks" | "trials"> & { ofNewTests?: string[] };

export interface OwnedCheck {
  owner: TaskContext;
  /** Its place in the owner's expectations. */
  index: number;
  expectation: Exclude<Expectation, { type: "llm_review" }>;
}

const MAX_OUTPUT = 3000;

/** The next run that the proof takes. What cannot be run is null, and that is no fault of the task. */
export async function runTrial(deps: Deps, task: TaskContext, signal: AbortSignal): Promise<TrialResult> {
  const trial = nextTrial(task);
  const wanted = trial && task.proof?.checks[trial.check];
  if (!trial || !wanted) throw new Error(`"${task.spec.title}" has no run left to make for its proof`);
  const checks = await checksToProve(deps, task, task.changes?.commits);
  const check = checks.find(({ owner, index }) => owner.spec.id === wanted.taskId && index === wanted.index);
  if (!check || check.expectation.type === "custom" || task.spec.sideEffects || check.owner.spec.sideEffects)
    return { passed: null };
  const { owner, index, expectation } = check;
  const onNoTree = (reason: string): undefined => {
    deps.log.warn(
      `A check of "${task.spec.title}" cannot be tried on other versions of its files: ${reason}`,
      task.spec.id,
    );
  };
  const leavesCopy = leadsInto(expectation, deps.project.paths.dir);
  if (trial.tree === "oldTests" && leavesCopy) {
    onNoTree("it names the project's folder by its absolute path, so it would not run the copy. Use a relative path.");
    return { passed: null };
  }
  const tree = await treeOf(deps, task, trial.tree, commandsOf(checks)).catch((error) => {
    if (isDiskUnwritable(error)) throw error;
    return onNoTree(messageOf(error));
  });
  if (!tree) return { passed: null };
  const isRerun = task.proof?.trials.some(({ tree, check }) => tree === trial.tree && check === trial.check);
  const isFinal = isRerun || (trial.tree !== "oldTests" && trial.tree !== "start");
  const run = (on: ComposedTree, isFinal: boolean) =>
    checkOnTree(deps, task, on, expectation, owner, { signal, onNoTree, isFinal });
  const after = owner.spec.expectations.slice(0, index).filter((earlier) => "command" in earlier);
  let result = await run(tree, isFinal && after.length === 0);
  // It may need what an earlier check builds.
  if (result?.passed === false && after.length > 0) result = await run({ ...tree, after }, isFinal);
  if (!result || !isVerdict(result, trial.tree)) return { passed: null };
  // It may have passed on the finished work, which its path leads to.
  if (result.passed && trial.tree === "before" && leavesCopy) return { passed: null };
  if (result.passed || trial.tree !== "oldTests") return { passed: result.passed };
  return { passed: false, output: excerpt(`${result.summary}\n${result.output}`.trim(), MAX_OUTPUT) };
}

/** Its own checks and, after a merge, the commands of the tasks that landed before it, which it must not blunt. */
export async function checksToProve(
  deps: HistoryDeps,
  task: TaskContext,
  commits: Changes["commits"],
): Promise<OwnedCheck[]> {
  const others = await landedSince(deps, task, commits?.since, commits?.base);
  return distinctChecks(task, others).filter(({ owner, expectation }) => owner === task || "command" in expectation);
}

/** The other tasks that landed after the commit `since`, up to `onto`. */
export async function landedSince(
  deps: HistoryDeps,
  { spec }: TaskContext,
  since: string | undefined,
  onto: string | undefined,
): Promise<TaskContext[]> {
  if (!since || !onto || since === onto) return [];
  const ids = (await deps.checkouts.landedBetween(since, onto)).filter((id) => id !== spec.id);
  return (await deps.tasks.findAll(ids)).map(({ snapshot }) => snapshot.context);
}

/** Each once, without judges. Of other tasks, only those that are to hold at the mission's end. */
export function distinctChecks(task: TaskContext, others: TaskContext[]): OwnedCheck[] {
  const checks = new Map<string, OwnedCheck>();
  for (const owner of [task, ...others]) {
    for (const [index, expectation] of owner.spec.expectations.entries()) {
      if (expectation.type === "llm_review" || (owner !== task && expectation.final === false)) continue;
      const key = "command" in expectation ? expectation.command : JSON.stringify(expectation);
      if (!checks.has(key)) checks.set(key, { owner, index, expectation });
    }
  }
  return [...checks.values()];
}

export function commandsOf(checks: OwnedCheck[]): string[] {
  return checks.flatMap(({ expectation }) => ("command" in expectation ? expectation.command : []));
}

/** A proof as it begins, with the trials whose results are known without a run. */
export async function openProof(
  deps: HistoryDeps & { secrets: Secrets },
  task: TaskContext,
  all: OwnedCheck[],
  { files, commits }: Changes,
  { ofNewTests = [], ...evidence }: Evidence,
): Promise<StoredProof> {
  const checks = all.filter(({ owner }) => owner === task || evidence.touches);
  const tests = new Set(evidence.testFiles.map(({ path }) => path));
  const [created, present] = [new Set(files.created), new Set([...files.created, ...files.edited])];
  const passed = tests.size === 0 ? await passedAt(deps, task, commits) : [];
  // In the project's folder the work may be all in ignored files, whose earlier state no snapshot holds.
  const mayBeUnseen = !task.spec.isolated && !task.spec.readOnly && Object.values(files).flat().length === 0;
  const trials = checks.flatMap(({ expectation }, check): Trial[] => {
    if (mayBeUnseen) return [{ tree: "before", check, passed: null }];
    if ("command" in expectation)
      return passed.includes(expectation.command) ? [{ tree: "before", check, passed: true }] : [];
    if (expectation.type !== "file_exists" || !expectation.paths.every((path) => present.has(path))) return [];
    if (!expectation.paths.some((path) => created.has(path) && !tests.has(path))) return [];
    return [
      { tree: "before", check, passed: false },
      { tree: "finished", check, passed: true },
    ];
  });
  const listed = checks.map(({ owner, index, expectation }): ProvingCheck => {
    const label = oneLine(deps.secrets.redactor.text(labelOf(expectation)), 300);
    const isCommand = "command" in expectation;
    const namesNewTests = isCommand && ofNewTests.includes(expectation.command);
    return { taskId: owner.spec.id, index, label, isCommand, ...(namesNewTests && { namesNewTests }) };
  });
  // What it did outside its folder is part of its work, so equal files do not show that its checks passed before.
  const differs = { ...evidence.differs, code: evidence.differs.code || task.spec.sideEffects === true || mayBeUnseen };
  return { ...deps.secrets.redactor.deep(evidence), differs, checks: listed, trials };
}

/** The commands that passed on the commit `base` when a task of the same agent landed that. */
export async function passedAt(
  deps: HistoryDeps,
  task: TaskContext,
  commits?: { since: string; base: string },
): Promise<string[]> {
  if (!commits) return [];
  const needed = (await deps.tasks.findAll(needsOf(task))).map(({ snapshot }) => snapshot.context);
  return [...needed, ...(await landedSince(deps, task, commits.since, commits.base))].flatMap((other) => {
    const isAlike = other.spec.assignTo === task.spec.assignTo && String(other.grantedEnv) === String(task.grantedEnv);
    return other.landing && isAlike && checkedCommit(other) === commits.base
      ? commandsOf(distinctChecks(other, []))
      : [];
  });
}

async function treeOf(
  deps: Deps,
  task: TaskContext,
  name: TreeName,
  commands: string[],
): Promise<ComposedTree | undefined> {
  const { spec, changes, proof } = task;
  if (name === "finished" || proof?.testFiles.length === 0) return composeTree(name, []);
  const { commits } = changes ?? {};
  const set = commits
    ? await deps.checkouts.changeOf({ onto: commits.base, commit: commits.work })
    : await deps.snapshots.review(spec.id);
  return set && composeTree(name, (await splitChange(set, commands)).tests);
}

/** Whether a command names the folder, or something in it other than installed packages. */
function leadsInto(expectation: Expectation, dir: string): boolean {
  const rests = "command" in expectation ? expectation.command.split(dir).slice(1) : [];
  return rests.some((rest) => !/^([\w.-]|\/(\.?venv|node_modules)\/)/.test(rest));
}

/** A slow machine must not prove anything. Old tests that hang on the new code, where the new ones do not, have failed. */
function isVerdict({ summary }: CheckResult, tree: TreeName): boolean {
  return !summary.startsWith("could not") && (tree === "oldTests" || !summary.startsWith("timed out"));
}
