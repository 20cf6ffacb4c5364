import type { RunResult, RunStatus } from "../../domain/run.js";
import type { Decision, Failure, TaskLimits, TaskStatus } from "../../domain/task.js";
import type { Usage } from "../../domain/usage.js";

/** What the supervisor tells a task. A report about any run but the task's present one is dropped. */
export type TaskEvent =
  | { type: "START"; limits: TaskLimits }
  | { type: "RESUME" }
  | { type: "RUN_ENDED"; runId: string; result: RunResult }
  | { type: "RUN_LOST"; runId: string }
  | { type: "RUN_OVERDUE"; runId: string; message: string }
  | { type: "REMARK"; runId: string; turn: number; text: string }
  | { type: "ASSESS" }
  | { type: "RETRY_OR_FIX" }
  | { type: "DECIDED"; decision: Decision; env: string[] }
  | { type: "SAY"; text: string }
  | { type: "SPENT"; usage: Usage }
  | { type: "FAIL"; failure: Failure }
  /** `afresh` says that its conversation was pruned, and so cannot go on. */
  | { type: "RETRY"; afresh?: boolean };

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
export interface Remains {
  status?: RunStatus;
  delivered: string[];
  lastWords: string;
}

/** `unsure` means that the model could not be asked. */
export type Classification =
  { kind: "question"; question?: string } | { kind: "other" } | { kind: "unsure"; why: string };

export type Answer = { answer: string } | { needsHuman: string };
