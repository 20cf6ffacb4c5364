import type { RunOutcome } from "../domain/run.js";

type Failure = Extract<RunOutcome, { kind: "failed" }>;

/** Unwinds the agent loop, from wherever the run's outcome became known. */
export class RunEnded extends Error {
  readonly outcome: RunOutcome;

  constructor(outcome: RunOutcome) {
    super(`The run ended: ${outcome.kind}`);
    this.outcome = outcome;
  }
}

export function failure(code: Failure["code"], message: string, retryable: boolean): RunEnded {
  return new RunEnded({ kind: "failed", code, message, retryable });
}
