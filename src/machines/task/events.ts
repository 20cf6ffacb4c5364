import type { Decision } from "../../domain/approvals/approval.js";
import type { Budget } from "../../domain/config/policy.js";
import type { BrokenCheck } from "../../domain/missions/final-checks.js";
import type { Correction } from "../../domain/review/expectation.js";
import type { StoredProof, Trial } from "../../domain/review/proof.js";
import type { Judgement } from "../../domain/review/rubric.js";
import type { Changes, Merge } from "../../domain/review/work.js";
import type { RunResult, RunStatus } from "../../domain/runs/run.js";
import type { Account, Spent } from "../../domain/spend/allowance.js";
import type { Usage } from "../../domain/spend/usage.js";
import type { Blocker } from "../../domain/tasks/deadlock.js";
import type { TaskChanges } from "../../domain/tasks/edit.js";
import type { Failure, TaskLimits, TaskStatus } from "../../domain/tasks/task.js";

/** What the supervisor and the effects tell a task. A report about any run but the task's current one is dropped. */
export type TaskEvent =
  | { type: "START"; limits: TaskLimits }
  | { type: "RESUME" }
  | { type: "RUN_ENDED"; runId: string; result: RunResult }
  | { type: "RUN_LOST"; runId: string }
  | { type: "RUN_OVERDUE"; runId: string; message: string }
  /** Text that came with tool calls, while the agent works on. */
  | { type: "INTERIM_REPLY"; runId: string; turn: number; text: string }
  | { type: "ASSESS"; limits?: TaskLimits }
  | { type: "JUDGED"; judgement: Judgement }
  /** A cap admits no run, or not the model call of the effect under way. */
  | { type: "OVER_BUDGET"; account: Account }
  /** Git, the disk or the `setup` command failed the effect under way. */
  | { type: "WORKSPACE_FAILED"; failure: Failure }
  /** The effect under way found that a person has edited the checkout, that it is gone, or that it had to be made again. */
  | { type: "CHECKOUT_CHANGED"; how: "edited" | "lost" | "restored" }
  | { type: "CAP"; budget?: Budget }
  | { type: "BLOCKED"; blockers: Blocker[]; maxAttempts: number }
  /** Its resolution is being carried out. `blockers` is what has failed by now, and `refusal` why it cannot be. */
  | { type: "UNBLOCK"; blockers: Blocker[]; refusal?: string }
  | { type: "OVERLAP" }
  /** It has the turn in the merge queue: by itself, or to lead a batch. */
  | { type: "LAND" }
  | { type: "LEAD" }
  /** Its batch has passed, though the checks with these labels were `flaky`. */
  | { type: "COMMIT"; merge: Merge; flaky: string[] }
  /** A batch has left it out. `clashesWith` is the task whose check failed once this one's work was added. */
  | { type: "LAND_ALONE"; clashesWith?: string }
  | { type: "RETRY_OR_FIX" }
  | { type: "DECIDED"; decision: Decision; env: string[] }
  | { type: "SAY"; text: string }
  | { type: "SPENT"; usage: Usage; spent?: Spent }
  | { type: "FAIL"; failure: Failure }
  | { type: "EDIT"; changes: TaskChanges; afresh?: boolean }
  /** A person's follow-up on a done task. */
  | { type: "REOPEN"; text: string; afresh?: boolean }
  /** Its mission's final result fails these checks. `forPerson` says why its agent gets no fix round for them. */
  | { type: "MEND"; round: number; checks: BrokenCheck[]; forPerson?: string; afresh?: boolean }
  /** `afresh` says that its conversation was pruned, and so cannot go on. `forDependant` says why a dependant needs it. */
  | ({ type: "RETRY"; afresh?: boolean; forDependant?: string } & RetryChoices)
  /** `status` is the last that is known of its run. */
  | { type: "PAUSE"; by: "task" | "mission"; status?: RunStatus }
  | { type: "UNPAUSE"; at: number; needsSlot: boolean }
  | { type: "TAKE_OVER"; status?: RunStatus; afresh?: boolean }
  | { type: "HAND_BACK"; text?: string }
  | { type: "CHECKPOINT"; name: string; reason: string };

/** What a person may change as they retry a task. */
export interface RetryChoices {
  agent?: string;
  model?: string;
  keepWork?: boolean;
  /** A message for the agent. */
  text?: string;
}

export type TaskEventOf<Type extends TaskEvent["type"]> = Extract<TaskEvent, { type: Type }>;

/** What a task tells the supervisor whenever it comes to rest. */
export interface TaskMoved {
  type: "TASK_MOVED";
  taskId: string;
  status: TaskStatus;
}

/** An `error` is worth another try. A launch is `refused` when the configuration rules it out. */
export type Launch = { pid: number } | { error: string } | { refused: Failure };

/** What a stopped run left. */
export interface StoppedRun {
  status?: RunStatus;
  delivered: string[];
  stderrTail: string;
}

/** `unsure` means that the model could not be asked. */
export type Classification =
  { kind: "question"; question?: string } | { kind: "other" } | { kind: "unsure"; why: string };

export type Answer = { answer: string } | { needsHuman: string };

/** A review's first step: the change, and the proof that is to be made of it. */
export type DiffResult = Changes & { proof: StoredProof };

export type TrialResult = Pick<Trial, "passed" | "output">;

/** The verdicts themselves arrive as `JUDGED`. */
export type JudgingResult = { trouble?: string };

/** `isSettled` says that the model found the check to be right, and is not to be asked again. */
export type CorrectionResult = { correction?: Correction; isSettled?: boolean };

export type HooksResult = { veto: string; hook: string } | { output?: string; requireApproval?: boolean };

export type RewriteResult = { description: string } | { trouble: string };
