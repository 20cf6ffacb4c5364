import * as z from "zod";
import { durationSchema } from "./duration.js";

const command = {
  command: z
    .string()
    .max(100_000)
    .regex(/\S/, "is blank. Write the command to run.")
    .describe("A shell command, run in the project's folder. Exit code 0 passes."),
  timeout: durationSchema.optional().describe("How long the command may run. Default: settings.checkTimeout."),
};

export const expectationSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("file_exists").describe("Passes when every path exists."),
    paths: z.array(z.string().min(1).max(4096)).min(1).max(1000).describe("Paths, relative to the project's folder."),
  }),
  z.object({ type: z.literal("test").describe("Passes when the test command succeeds."), ...command }),
  z.object({ type: z.literal("script").describe("Passes when the script succeeds."), ...command }),
]);
export type Expectation = z.infer<typeof expectationSchema>;

export const checkResultSchema = z.object({
  type: z.string(),
  /** What was checked: the command, or the paths. */
  label: z.string(),
  passed: z.boolean(),
  /** One line, such as "exit code 1" or "missing: db.sql". */
  summary: z.string(),
  /** A bounded, redacted excerpt of what the check printed. */
  output: z.string(),
  durationMs: z.number(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;
