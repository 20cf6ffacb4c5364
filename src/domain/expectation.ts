import * as z from "zod";
import { durationSchema } from "./duration.js";

const command = { command: z.string().min(1), timeout: durationSchema.optional() };

export const expectationSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("file_exists"), paths: z.array(z.string().min(1)).min(1) }),
  z.object({ type: z.literal("test"), ...command }),
  z.object({ type: z.literal("script"), ...command }),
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
