import type { Preparation } from "./checkouts.js";
import type { CheckOptions, WorkspaceCheck } from "./workspace.js";

/** A mission's branch, and what is known of how it came about. */
export interface MissionBranch {
  id: string;
  /** The mission's name. */
  name: string;
  branch: string;
  /** The commit that it was cut from, and the user's branch at that time. */
  cutAt: string;
  cutFrom?: string;
  taskIds: string[];
  /** The commits that its tasks landed as. Their messages are a model's. */
  landed: string[];
  /** The tree on which its final checks last ran. */
  checkedTree?: string;
}

/** How the repository's hooks run. Since they may run the work's code, they do so in a checkout, in the sandbox. */
export interface HookOptions {
  /** False runs none. */
  verify: boolean;
  /** A person has read the work's changes to hooks and their settings. */
  acceptHooks: boolean;
  preparation: Preparation;
  /** What must still pass if a hook changes files. */
  checks: { expectation: WorkspaceCheck; options: CheckOptions }[];
  /**
   * Set for a mission that has not completed. A merge then runs `checks` first, unless the branch has the tree `failedOn`, of
   * which the final checks have already reported a failure.
   */
  unproven?: { failedOn?: string };
}

/** Work that has yet to reach a branch of the user's. */
export interface Outgoing {
  /** The messages of its commits, oldest first, without merges. */
  messages: string[];
  /** The messages of the commits before them, newest first. */
  recent: string[];
  files: { path: string; added: number; removed: number }[];
}

export type Synced = { branch: string; base: string; commit: string; warnings: string[] } & (
  | { outcome: "up_to_date" | "merged"; tree: string }
  /** `start` is the merge with its markers, from which a task is to go on. */
  | { outcome: "conflicts"; start: string; conflicts: string[] }
);

export interface MergeResult {
  outcome: "fast_forward" | "merged" | "squashed" | "already_merged";
  into: string;
  commit: string;
  warnings: string[];
}

export interface PullRequestOptions {
  base?: string;
  remote?: string;
  /** The branch's name on the remote. */
  branch?: string;
  draft: boolean;
  dryRun: boolean;
  /** Whether an open pull request takes the title too. */
  retitles: boolean;
  describe(outgoing: Outgoing): { title: string; body: string };
}

export interface PullRequestResult {
  outcome: "previewed" | "pushed" | "opened" | "updated";
  title: string;
  body: string;
  branch: string;
  base: string;
  remote?: string;
  /** The pull request or, if it was only pushed, the page that opens one. */
  url?: string;
  /** Why `gh` or `glab` did not open it. */
  problem?: string;
  warnings: string[];
}

/**
 * Takes a mission's work out to the user's branch or to a remote. Every call is safe to repeat, also after a kill halfway.
 * A refusal is a `PolpoError` that says what to do instead. `base` names a branch, by default the one that the mission was cut from.
 */
export interface Shipping {
  /** The user's, unless their HEAD is detached. */
  currentBranch(): Promise<string | undefined>;
  /** The messages of the latest commits up to this one that Polpo did not make, newest first. Empty if git cannot tell. */
  recentMessages(commit: string): Promise<string[]>;
  /** The mission's own change, without what it has taken in from its base. */
  diff(
    mission: MissionBranch,
    limit: number,
  ): Promise<{ branch: string; commit: string; patch: string; truncated: boolean }>;
  /** Merges the base into the mission's branch. With conflicts the branch stays, and the merge is kept for `taskId`. */
  sync(mission: MissionBranch, options: { base?: string; taskId: string }): Promise<Synced>;
  /** Into the user's current branch: as one commit with the message that `squash` gives, or else commit by commit. */
  merge(
    mission: MissionBranch,
    squash: ((outgoing: Outgoing) => string) | undefined,
    hooks: HookOptions,
  ): Promise<MergeResult>;
  pullRequest(mission: MissionBranch, options: PullRequestOptions, hooks: HookOptions): Promise<PullRequestResult>;
}
