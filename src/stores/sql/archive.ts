import type { RunStore } from "../../domain/ports/runs.js";

export interface RunRow {
  id: string;
  taskId: string;
  sessionId: string;
  /** Null for a run on the supervisor's own machine. */
  worker: string | null;
  /** A RunStatus, as JSON. */
  status: string | null;
  /** A RunResult, as JSON. */
  result: string | null;
  isCleared: boolean;
}

/** Runs and their transcripts in a database. Pruning a conversation removes its cleared runs too. */
export interface Archive extends Pick<RunStore, "transcript" | "conversations" | "prune" | "isPruned"> {
  /** A conversation's sealed lines, without their newlines. */
  lines(sessionId: string): Promise<string[]>;
  /** Replaces all of a conversation's lines, in one step. */
  putLines(sessionId: string, lines: string[]): Promise<void>;
  run(runId: string): Promise<RunRow | undefined>;
  /** In the order of their ids. */
  runs(query: { after?: string; limit: number; isCleared?: boolean }): Promise<RunRow[]>;
  /** Adds or replaces rows, in one step. */
  putRuns(rows: RunRow[]): Promise<void>;
}
