import type { Inspector } from "../actors/inspection.js";
import type { Project } from "../actors/project.js";
import type { Config } from "../domain/config/config.js";
import type { LiveEvent } from "../domain/events/events.js";
import type { PolpoError } from "../lib/errors.js";
import { iso } from "../lib/time.js";

/** What an orchestrator was created with. It outlives each hold of the lock, and so does a reloaded `config`. */
export interface Setup extends Omit<Project, "config"> {
  /** An error stands for a broken file beside a live supervisor, which this process can call but not replace. */
  config: Config | PolpoError;
  publish(event: LiveEvent): void;
  inspect?: Inspector;
}

export function assertConfigured(setup: Setup): asserts setup is Setup & Project {
  if (setup.config instanceof Error) throw setup.config;
}

/** A log line for listeners alone: it is not stored. */
export function announce({ publish, clock }: Setup, level: "info" | "warn" | "error", message: string): void {
  publish({ type: "log", at: iso(clock.now()), data: { level, message } });
}
