import * as z from "zod/mini";
import { runSecretsSchema } from "../domain/run.js";

/** The one line that a waiting runner reads from its standard input. */
export const assignmentSchema = z.object({
  runId: z.string(),
  stateDir: z.string(),
  configPath: z.string(),
  secrets: runSecretsSchema,
  /** The runner's own environment. It comes this way because a process's first environment can be read from outside. */
  env: z.record(z.string(), z.optional(z.string())),
});
export type Assignment = z.infer<typeof assignmentSchema>;
