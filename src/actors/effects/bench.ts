// Where several tasks' checks run on work that is no single task's: in a checkout of its own, or else in the project's folder.

import { type DueCheck, type FinalExpectation, keyOf } from "../../domain/missions/final-checks.js";
import type { Preparation } from "../../domain/ports/checkouts.js";
import type { CheckResult } from "../../domain/review/expectation.js";
import { checkLine } from "../../domain/tasks/inbox-text.js";
import { newTaskContext, type TaskContext } from "../../domain/tasks/task.js";
import type { DepsOf } from "../../lib/deps-of.js";
import { PolpoError } from "../../lib/errors.js";
import { excerpt } from "../../lib/text.js";
import { checkWith } from "./check.js";
import { preparationOf } from "./preparation.js";

type Deps = DepsOf<typeof checkWith | typeof preparationOf>;

export type Verdict = { status: "passed" | "flaky" | "failed"; result: CheckResult };

/** `taskId` names the checkout. The rest takes the place of how a task's own checkout is prepared. */
type Place = Partial<Preparation> & Pick<Preparation, "taskId" | "signal">;

export class Bench {
  readonly #deps: Deps;
  readonly #place: Place;
  readonly #ownerOf: (check: DueCheck) => TaskContext;
  /** What the checkout holds, and the keys of the checks that have run there. */
  #held: string | undefined;
  readonly #ran = new Set<string>();

  /** `ownerOf` gives the task whose variables and sandbox a check has. */
  constructor(deps: Deps, place: Place, ownerOf: (check: DueCheck) => TaskContext) {
    this.#deps = deps;
    this.#place = place;
    this.#ownerOf = ownerOf;
  }

  /** Runs a check on a commit or, without one, in the project's folder. A failure is run once more. */
  async check(check: DueCheck, commit: string | undefined): Promise<Verdict> {
    const owner = this.#ownerOf(check);
    await this.#open(owner, commit);
    const first = await this.#run(owner, check.expectation);
    if (first.passed) return { status: "passed", result: first };
    const hasBuilt = commit !== undefined && (await this.#runEarlier(owner, check));
    const second = await this.#run(owner, check.expectation);
    if (!second.passed) return { status: "failed", result: second };
    return hasBuilt ? { status: "passed", result: second } : { status: "flaky", result: first };
  }

  /** One run, for a search whose finding is confirmed before anybody is blamed. */
  async passes(check: DueCheck, commit: string): Promise<boolean> {
    const owner = this.#ownerOf(check);
    await this.#open(owner, commit);
    await this.#runEarlier(owner, check);
    return (await this.#run(owner, check.expectation)).passed;
  }

  /** Call it even if nothing ran, since a supervisor that was killed may have left the checkout. */
  async close(): Promise<void> {
    const { checkouts, log } = this.#deps;
    await checkouts.drop(this.#place.taskId).catch((error) => log.once("Removing a checkout for checks", error));
  }

  async #open(owner: TaskContext, commit: string | undefined): Promise<void> {
    const { agents, checkouts, log, project, workspaces } = this.#deps;
    const { signal } = this.#place;
    const label = project.config.settings.runners === "queue" ? agents.of(owner.spec)?.workerLabel : undefined;
    if (this.#held === `${commit} ${label}`) return;
    signal.throwIfAborted();
    this.#held = undefined;
    this.#ran.clear();
    // The same check may still be running for a supervisor that was killed.
    await workspaces.reapChecks();
    if (commit) {
      const preparation = { ...preparationOf(this.#deps, owner, signal), named: [], ...this.#place };
      const how = { ...preparation, passEnv: agents.passEnv(owner), onProgress: (text: string) => log.info(text) };
      const failed = await checkouts.openAt(commit, how, label);
      if (failed) {
        const failure = `${checkLine(failed)}\n${excerpt(failed.output, 2000)}`.trim();
        throw new PolpoError("invalid_config", `settings.setup fails on commit ${commit.slice(0, 12)}. ${failure}`);
      }
    }
    this.#held = `${commit} ${label}`;
  }

  /** A command whose pass was reused has not built anything here. False if there is none such. */
  async #runEarlier(owner: TaskContext, { after }: DueCheck): Promise<boolean> {
    const skipped = after.filter((earlier) => !this.#ran.has(keyOf(earlier)));
    for (const earlier of skipped) await this.#run(owner, earlier);
    return skipped.length > 0;
  }

  #run(owner: TaskContext, expectation: FinalExpectation): Promise<CheckResult> {
    const { taskId, signal } = this.#place;
    this.#ran.add(keyOf(expectation));
    const here = newTaskContext({ ...owner.spec, id: taskId });
    if (expectation.type !== "custom") return checkWith(this.#deps, here, expectation, owner, signal);
    // An embedder's check is told of the task that it belongs to, and given this folder.
    const workspaces = { ...this.#deps.workspaces, open: () => this.#deps.workspaces.open(here.spec) };
    const checkouts = { ...this.#deps.checkouts, duringCheck: <T>(_: string, act: () => Promise<T>) => act() };
    return checkWith({ ...this.#deps, workspaces, checkouts }, owner, expectation, owner, signal);
  }
}

/** For a check on a commit where `setup` fails, or that no worker could run. */
export function undefinedIfUncheckable(error: unknown): undefined {
  if (error instanceof PolpoError && error.code === "invalid_config") return undefined;
  throw error;
}
