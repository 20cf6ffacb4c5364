import type { CheckResult, Expectation } from "../expectation.js";

export interface CheckOptions {
  /** Names the task, so that `reapChecks` can find this check's processes after a crash. */
  taskId: string;
  /** The command's whole environment. */
  env: Record<string, string>;
  /** Values to keep out of the result. */
  redact: string[];
  /** For an expectation with no `timeout` of its own. */
  timeoutMs: number;
  signal: AbortSignal;
}

/** Where a task's files are, and where its checks run. */
export interface Workspace {
  /** The folder that the agent works in. */
  readonly dir: string;
  /** The start of a text file, or undefined if there is none. */
  readText(path: string, limit: number): Promise<string | undefined>;
  /**
   * A check that fails, times out or cannot start is a result. Rejects only when aborted, or when the disk has no room
   * to track its processes. Leaves no process.
   */
  check(expectation: Expectation, options: CheckOptions): Promise<CheckResult>;
}

export interface Workspaces {
  open(task: { id: string; missionId?: string }): Promise<Workspace>;
  /** Ends check processes that a killed supervisor left behind. Checks that this process is running are spared. */
  reapChecks(): Promise<void>;
}
