import { join } from "node:path";
import type { HookOptions } from "../../domain/ports/shipping.js";
import type { CheckResult } from "../../domain/review/expectation.js";
import { PolpoError } from "../../lib/errors.js";
import { findProgram } from "../../lib/processes/find-program.js";
import { quoted } from "../../lib/quoted.js";
import { createRedactor } from "../../lib/redact.js";
import { excerpt, oneLine } from "../../lib/text.js";
import { HEADS } from "../checkouts/branches.js";
import { createCheckout, readWork } from "../checkouts/checkout.js";
import { treeOf } from "../checkouts/commits.js";
import { statWithin, writeWithin } from "../checkouts/folders.js";
import { nameOf } from "../checkouts/layout.js";
import { type CheckoutRecord, folderOf } from "../checkouts/record.js";
import { filesWithSecrets } from "../checkouts/redaction.js";
import type { Repository } from "../checkouts/repository.js";
import { differencesBetween, listingOf, revert, writeTree } from "../checkouts/trees.js";
import { toText } from "../git.js";
import { createLocalWorkspaces } from "../local.js";
import { readText } from "../read-text.js";
import type { OpenBranch } from "./branch.js";
import { changedHookFiles, hooksFolderOf } from "./hook-files.js";

const MESSAGE = ".git/COMMIT_EDITMSG";
const STAGED = ".git/polpo-staged";
const MAX_TEXT = 2 ** 20;
/** Git sets the first two for hooks. Some hooks do nothing under CI. LFS's hook needs a login, so its work is done outside. */
const ENVIRONMENT = "export GIT_EDITOR=: GIT_INDEX_FILE=.git/index GIT_LFS_SKIP_PUSH=1; unset CI";

export class Hooks {
  readonly #branch: OpenBranch;
  readonly #options: HookOptions;
  /** The repository, with its checkouts in the call's scratch folder. */
  readonly #repo: Repository;
  readonly #dir: string;
  /** Refs that hooks may expect, such as the base branch. */
  readonly #refs: Record<string, string>;
  #record: CheckoutRecord | undefined;

  constructor(branch: OpenBranch, options: HookOptions, refs: Record<string, string>) {
    const { repo } = branch;
    const root = join(repo.scratch, "hooks");
    [this.#branch, this.#options, this.#refs] = [branch, options, refs];
    this.#repo = { ...repo, root, clones: new Map(), dirOf: (id) => join(root, nameOf(id), repo.prefix) };
    this.#dir = folderOf(this.#repo, options.preparation.taskId);
  }

  /** Those of these hooks that are to run. */
  present(...names: string[]): string[] {
    return this.#options.verify
      ? names.filter((name) => findProgram(this.#pathOf(name), undefined, this.#repo.top))
      : [];
  }

  /** Tasks land on their own checks, so in a mission that has not completed, one may have broken another unnoticed. */
  async requireChecked(): Promise<void> {
    const { name, repo, tip } = this.#branch;
    const { unproven, checks } = this.#options;
    if (!unproven || checks.length === 0 || unproven.failedOn === (await treeOf(repo, tip))) return;
    const otherwise = `To take the work as it is: \`git merge ${name}\`.`;
    await this.#open("the mission's checks", otherwise);
    const failed = await this.#failingCheck();
    if (!failed) return;
    throw new PolpoError(
      "conflict",
      `The check \`${failed.label}\` of a task that is done fails on ${name}: ${failureText(failed)}\n${this.#mendAdvice()} ${otherwise}`,
    );
  }

  /**
   * Runs `pre-commit` once, with all the work since `from` staged, so that a later commit can mend an earlier one. Resolves
   * with the tree that the hook staged, if that differs. The mission's checks have then passed on it.
   */
  async preCommit(from: string): Promise<string | undefined> {
    if (this.present("pre-commit").length === 0) return undefined;
    const [repo, { tip }, { preparation }] = [this.#repo, this.#branch, this.#options];
    const listStaged = `git diff-index --cached --name-only -z --no-renames ${tip} > ${STAGED}`;
    await this.#run(
      "pre-commit",
      { head: from, index: tip },
      [this.#command("pre-commit"), listStaged],
      this.#mendAdvice(),
    );
    const staged = new Set((await this.#read(STAGED)).split("\0").filter(Boolean));
    if (staged.size === 0) return undefined;
    const before = await listingOf(repo, tip);
    const after = await listingOf(repo, await readWork(repo, preparation.taskId, this.#record as CheckoutRecord));
    const changed = differencesBetween(after, before).filter(([path]) => staged.has(toText(path)));
    if (changed.length === 0) return undefined;
    const tree = await writeTree(repo, revert(before, changed));
    await this.#requireSound(tree);
    return tree;
  }

  /** The message as the hooks leave it, for a commit of `tree` on `parent`. */
  async message(
    text: string,
    about: { parent: string; tree: string; isMerge?: boolean },
    advice: string,
  ): Promise<string> {
    const { parent: head, tree: index, isMerge } = about;
    const names = this.present(...(isMerge ? ["pre-merge-commit"] : []), "prepare-commit-msg", "commit-msg");
    if (names.length === 0) return text;
    await this.#open();
    await writeWithin(this.#dir, MESSAGE, `${text.trimEnd()}\n`);
    const words: Record<string, string[]> = {
      "prepare-commit-msg": [MESSAGE, isMerge ? "merge" : "message"],
      "commit-msg": [MESSAGE],
    };
    const subject = `The subject was "${oneLine(text.split("\n", 1)[0] ?? "", 100)}".`;
    await this.#run(
      names.join(" or "),
      { head, index },
      names.map((name) => this.#command(name, words[name])),
      `${subject} ${advice}`,
    );
    const message = createRedactor(this.#options.preparation.redact)
      .text((await this.#read(MESSAGE)).replaceAll("\0", ""))
      .trim();
    if (message === "")
      throw new PolpoError("conflict", "A hook left the commit message empty. Mend the hook, or add --no-verify.");
    return message;
  }

  async prePush(remote: { name: string; url: string }, ref: string, was: string | undefined): Promise<void> {
    if (this.present("pre-push").length === 0) return;
    const { name, tip } = this.#branch;
    const line = [HEADS + name, tip, ref, was ?? "0".repeat(tip.length)].join(" ");
    const command = `printf '%s\\n' ${quoted(line)} | ${this.#command("pre-push", [remote.name, remote.url])}`;
    await this.#run("pre-push", { head: tip, index: tip }, [command], this.#mendAdvice());
  }

  /** A hook may have run the work's own code, so what it changed is held to what an agent's change is. */
  async #requireSound(tree: string): Promise<void> {
    const [repo, { tip }, { preparation }] = [this.#repo, this.#branch, this.#options];
    const refuse = (why: string) =>
      new PolpoError(
        "conflict",
        `The pre-commit hook changed files, and ${why}\nIts changes were not kept. ${this.#mendAdvice()}`,
      );
    const suspect = [
      ...(await changedHookFiles(repo, tip, tree)),
      ...(await filesWithSecrets(repo, tip, tree, preparation.redact)),
    ];
    if (suspect.length > 0) throw refuse(`these are hooks or now hold a secret: ${suspect.join(", ")}.`);
    const failed = await this.#failingCheck();
    if (failed) throw refuse(`\`${failed.label}\` then fails: ${failureText(failed)}`);
  }

  /** Runs the checks in the checkout as it stands. */
  async #failingCheck(): Promise<CheckResult | undefined> {
    const [workspace, { preparation, checks }] = [await this.#workspace(), this.#options];
    for (const { expectation, options } of checks) {
      const run = () => workspace.check(expectation, { ...options, taskId: preparation.taskId });
      const result = await run().then((first) => (first.passed ? first : run()));
      if (!result.passed) return result;
    }
    return undefined;
  }

  /** Our own git never runs in a repository that others could write to, so the steps that prepare it are confined too. */
  async #run(name: string, at: { head: string; index: string }, commands: string[], advice: string): Promise<void> {
    await this.#open();
    const { preparation } = this.#options;
    const steps = [
      `cd ${quoted(this.#dir)}`,
      ...Object.entries(this.#refs).map(([ref, commit]) => `git update-ref ${quoted(ref)} ${commit}`),
      `git symbolic-ref HEAD ${quoted(HEADS + this.#branch.firstName)}`,
      `git update-ref HEAD ${at.head}`,
      `git read-tree --reset ${at.index}`,
      "{ git update-index -q --refresh || :; }",
      ...commands,
    ];
    const command = `${ENVIRONMENT}; ${steps.join(" && ")}`;
    const result = await (await this.#workspace()).check(
      { type: "script", command },
      { ...preparation, isSetup: false },
    );
    if (result.passed) return;
    const setup = preparation.setup
      ? ""
      : " It ran in a fresh checkout: if it lacks packages there, set settings.setup.";
    throw new PolpoError(
      "conflict",
      `Your ${name} hook refused the work: ${failureText(result)}\n${advice} --no-verify runs no hook.${setup}`,
    );
  }

  async #open(purpose = "your git hooks", advice = "Mend it, or add --no-verify."): Promise<void> {
    if (this.#record) return;
    const { tip } = this.#branch;
    const { record, failedSetup } = await createCheckout(
      this.#repo,
      { attempt: tip, since: tip, base: tip },
      { ...this.#options.preparation, mayReuse: false },
    );
    if (failedSetup) {
      const message = `settings.setup failed in the checkout for ${purpose}: ${failureText(failedSetup)}\n${advice}`;
      throw new PolpoError("invalid_config", message);
    }
    this.#record = record;
  }

  #workspace() {
    return createLocalWorkspaces(this.#repo.paths, this.#repo.dirOf).open({
      id: this.#options.preparation.taskId,
      isolated: true,
    });
  }

  /** It follows no link. */
  async #read(path: string): Promise<string> {
    return (statWithin(this.#dir, path)?.isFile() && (await readText(join(this.#dir, path), MAX_TEXT))) || "";
  }

  #command(name: string, words: string[] = []): string {
    return [this.#pathOf(name), ...words].map(quoted).join(" ");
  }

  #pathOf(name: string): string {
    return join(hooksFolderOf(this.#repo), name);
  }

  #mendAdvice(): string {
    return `To have an agent mend it: \`polpo task add TITLE --mission ${this.#branch.mission.id}\`.`;
  }
}

function failureText({ summary, output }: CheckResult): string {
  return `${summary}\n${excerpt(output.trim(), 4000)}`.trim();
}
