import type { CheckResult } from "../review/expectation.js";
import type { ChangeSet, Changes, Landing, Merge } from "../review/work.js";
import type { Freed } from "./store.js";
import type { CheckOptions } from "./workspace.js";

/** The branch that a mission's tasks land on, or the one that all tasks outside missions share. */
export interface TargetBranch {
  id: string;
  /** The branch is `polpo/<name>`, made a valid ref and numbered if that is taken. */
  name: string;
  /** Whether the branch moves up to the user's HEAD once that has all its work, or the user has deleted the branch. */
  followsHead: boolean;
  /** For a task that brings `commit` in: until the branch has that, the task starts from the merge `start`, and lands as a merge. */
  sync?: { commit: string; start: string };
}

/** The id and name of the branch that tasks outside missions share. */
export const SHARED_BRANCH = "tasks";

/** How a checkout is made ready to work in. What this adds to it is no part of the task's change. */
export interface Preparation extends CheckOptions {
  setup?: string;
  /** Paths or globs of ignored files, to copy from the project's folder. */
  copy: string[];
  /** Paths or globs that checks look for. Such a file that no commit holds is saved before its checkout goes. */
  named?: string[];
  /** Whether a checkout that another task has finished with may be cleaned and used, and this one kept for the next. */
  mayReuse?: boolean;
  /** Hears that `setup` has begun, is still running or has ended. */
  onProgress?(message: string): void;
}

export type Commits = NonNullable<Changes["commits"]>;

/** A task's work, with the message of the commit that it is to land as. */
export type StackedWork = Commits & { taskId: string; message: string };

/** The change that a landed commit made. */
export function changeIn(commit: string): Pick<Commits, "base" | "work"> {
  return { base: `${commit}^`, work: commit };
}

export interface BranchCommit {
  commit: string;
  tree: string;
  /** The task that landed as this commit, if one did. */
  taskId?: string;
}

/** Work that has not landed. */
export interface KeptWork {
  taskId: string;
  /** Its checkout, if that is still there. */
  dir?: string;
  /** Refs in the project's repository that hold its attempts, oldest first. */
  refs: string[];
}

const CHANGES = {
  edited: "Its checkout was edited after its review.",
  lost: "Its checkout is gone.",
  restored: "Its checkout was gone, and has been made again from the work that was last kept.",
};

/** A checkout is not as its task left it. */
export class CheckoutChanged extends Error {
  readonly how: keyof typeof CHANGES;

  constructor(how: CheckoutChanged["how"]) {
    super(CHANGES[how]);
    this.how = how;
  }
}

/** Whose refs are no longer needed. `gone` is for a record that was deleted, and undefined for one that is not old. */
export interface OldWork {
  task(id: string): Promise<"landed" | "ended" | "gone" | undefined>;
  branch(id: string): Promise<"ended" | "gone" | undefined>;
  /** Epoch ms, for refs that belong to no record. */
  before: number;
}

/**
 * A checkout for each task, and the branches that they land on. Every call is safe to repeat, also after a kill halfway.
 * A `PolpoError` with the code `invalid_config` says that the repository rules the call out, and how to mend that.
 */
export interface Checkouts {
  /** The project's folder within the task's checkout. Until `prepare` has made one that `mayReuse`, its path may change. */
  dirOf(taskId: string): string;
  /** The files with changes that no commit holds. Throws unless there is a repository with a commit. */
  uncommitted(): Promise<string[]>;
  /**
   * Leaves the checkout of this `attempt` as it is. That of another is kept under a ref and replaced by a clean one, made
   * from the branch's tip, which must hold the commits in `needs`. `failedSetup` means that there is no checkout,
   * and `lacksHead` that a branch which follows HEAD could not. If the checkout is gone, it `isRestored` as its last review
   * found it. Without a review, it throws `CheckoutChanged` if the agent `hasBegun`. With `keepsWork`,
   * the checkout of another attempt becomes this one's as it stands, unless that attempt is among the `left` ones.
   */
  prepare(
    about: {
      attempt: string;
      target: TargetBranch;
      needs: string[];
      hasBegun?: boolean;
      keepsWork?: boolean;
      left?: string[];
      /** The `folder` of its last landing, which it gets again if that is free. */
      folder?: string;
    },
    preparation: Preparation,
  ): Promise<{ branch: string; base: string; lacksHead?: true; isRestored?: true } | { failedSetup: CheckResult }>;
  /**
   * Commits the checkout as it stands, to a ref of the task's own. The agent's own commits count only for what they changed.
   * Given a `preparation`, it readies the checkout for checks: what will not land is set aside, and setup runs again if its
   * files or the manifests have changed. Throws `CheckoutChanged` if the checkout is gone.
   */
  snapshot(taskId: string, preparation?: Preparation): Promise<Commits & ChangeSet>;
  /**
   * What changes in a reviewed checkout at any other time is a person's edit. A failed check comes back with the names of
   * the files that are aside, without `secrets`. Throws if it failed on a full disk.
   */
  duringCheck<T extends object>(taskId: string, act: () => Promise<T>, secrets?: string[]): Promise<T>;
  /**
   * Makes one commit of the work on the branch's tip, and puts the checkout there, with markers in any conflict. From then
   * on the task's change is measured from that tip. Unless there are conflicts, what will not land is set aside.
   * The merge has no `untracked` and no `isSetUpAnew` if the review's checks saw this very tree.
   * Like `switchTo`, it throws `CheckoutChanged` if a person has edited the checkout since its snapshot.
   */
  merge(
    about: Commits & { attempt: string; target: TargetBranch; message: string },
    preparation: Preparation,
  ): Promise<Merge>;
  /**
   * Makes one commit of each work, the first on the branch's tip and each other on the one before, and gives them by task.
   * Work that conflicts is left out, and if the first does, all is. It moves no checkout.
   */
  stack(target: TargetBranch, works: StackedWork[]): Promise<Map<string, Merge>>;
  /** False if a person has edited the checkout of this `attempt` since its snapshot. */
  isUnedited(taskId: string, attempt: string): Promise<boolean>;
  /** Gives the checkout the files of a merge's `commit` or `onto`, and sets aside what checks have left in it. */
  switchTo(commit: string, preparation: Preparation): Promise<void>;
  /** Returns to the checkout what was set aside. `prepare` does so too. */
  putBack(taskId: string): Promise<void>;
  /** The tasks that have files set aside. It runs no git. */
  withFilesAside(): string[];
  /** The files in which the work has one of these secrets, unless its base has that already. */
  filesWithSecrets(commits: Commits, secrets: string[]): Promise<string[]>;
  /** The tasks that landed after the commit `since`, up to `tip`, oldest first. */
  landedBetween(since: string, tip: string): Promise<string[]>;
  /** The change from a merge's `onto` to its `commit`, with any markers. */
  changeOf(merge: Pick<Merge, "onto" | "commit">): Promise<ChangeSet>;
  /**
   * Moves the branch to the merge's commit, or its batch's, and gives up the checkout. Undefined if the branch has moved on meanwhile.
   * `saved` is the folder with the stashes, `named` files and checks' changes that did not land, and `unpushed` lists submodules' commits that only
   * the user's clones have. The refs to the task's work go too, but for those of the `left` attempts.
   */
  land(
    taskId: string,
    target: TargetBranch,
    merge: Merge,
    left?: string[],
  ): Promise<(Landing & { saved?: string; unpushed?: { dir: string; commit: string }[] }) | undefined>;
  /** The patch of this change or, without one, of the task's checkout as it stands or as it was last kept. */
  diff(
    taskId: string,
    change: Pick<Commits, "base" | "work"> | undefined,
    limit: number,
  ): Promise<{ patch: string; truncated: boolean }>;
  /** The branch's own commits, oldest first: `since`, and those after it up to the tip. Without `since`, the tip alone. */
  history(target: TargetBranch, since: string | undefined): Promise<BranchCommit[]>;
  /**
   * Makes a clean checkout of a commit, for checks alone, in place of any that `taskId` has. Resolves with a `setup` that
   * failed. Its checks go to workers with this `label`, which also run `setup`.
   */
  openAt(commit: string, preparation: Preparation, label?: string): Promise<CheckResult | undefined>;
  /** Gives up a checkout that `openAt` made. */
  drop(taskId: string): Promise<void>;
  /** Moves a branch that has no commits beyond `base` to the user's HEAD. Gives its base from now on, if it is made. */
  restart(target: TargetBranch, base: string | undefined): Promise<{ branch: string; commit: string } | undefined>;
  /** Removes the checkouts that were kept for later tasks. */
  close(): Promise<void>;
  kept(): Promise<KeptWork[]>;
  /** Removes these tasks' checkouts, once their work is under a ref. */
  remove(taskIds: string[], options: { dryRun: boolean }): Promise<Freed>;
  /** Removes the refs of old work. One whose work is nowhere else stays, and is counted, unless `unlanded` is set. */
  prune(old: OldWork, options: { dryRun: boolean; unlanded: boolean }): Promise<{ count: number; unlanded: number }>;
}
