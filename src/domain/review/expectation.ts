import * as z from "zod";
import { durationSchema } from "../config/duration.js";
import { label } from "../config/policy.js";
import { dimensionScoreSchema, reviewFields } from "./rubric.js";

const correctable = z.boolean().optional().describe("Whether it may be corrected once, if the check itself is wrong.");

const final = z
  .boolean()
  .optional()
  .describe('False for a check that need not hold when its mission ends, such as "the new test fails".');

const command = {
  command: z
    .string()
    .max(100_000)
    .regex(/\S/, "is blank. Write the command to run.")
    .describe("A shell command, run in the project's folder. Exit code 0 passes."),
  timeout: durationSchema.optional().describe("How long the command may run. Default: settings.checkTimeout."),
};

const fileExists = z.object({
  type: z.literal("file_exists").describe("Passes when every path exists."),
  paths: z.array(z.string().min(1).max(4096)).min(1).max(1000).describe("Paths or globs, from the project's folder."),
});
const test = z.object({ type: z.literal("test").describe("Passes when the test command succeeds."), ...command });
const script = z.object({ type: z.literal("script").describe("Passes when the script succeeds."), ...command });
const custom = z.object({
  type: z.literal("custom").describe("Passes when your program's own check says so."),
  name: label.describe("The name under which the type was given to createOrchestrator."),
  options: z.unknown().optional().describe("Any data to pass to it."),
});

/** A check of a mission's whole result. Judges score one task's work, so they are not among these. */
export const missionExpectationSchema = z.discriminatedUnion("type", [fileExists, test, script, custom]);

export const expectationSchema = z.discriminatedUnion("type", [
  fileExists.extend({ correctable, final }),
  test.extend({ correctable, final }),
  script.extend({ correctable, final }),
  z.object({
    type: z.literal("llm_review").describe("Passes when judges score the work high enough."),
    ...reviewFields,
  }),
  custom.extend({ final }),
]);
export type Expectation = z.infer<typeof expectationSchema>;
export type ExpectationOf<Type extends Expectation["type"]> = Extract<Expectation, { type: Type }>;

/** In the order in which they are checked: judges cost money, so they come last. */
export function inReviewOrder(expectations: readonly Expectation[]): Expectation[] {
  return expectations.toSorted((a, b) => Number(a.type === "llm_review") - Number(b.type === "llm_review"));
}

export const correctionSchema = z.object({ before: expectationSchema, after: expectationSchema, reason: z.string() });
export type Correction = z.infer<typeof correctionSchema>;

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
  /** Of an `llm_review`: the weighted mean, and the evidence for it. */
  score: z.number().optional(),
  scores: z.array(dimensionScoreSchema).optional(),
  /** Who vouched for the work in place of judges that gave no verdict. */
  vouchedBy: z.string().optional(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

/** What an expectation checks, in its own words. */
export function labelOf(expectation: Expectation): string {
  if (expectation.type === "file_exists") return expectation.paths.join(", ");
  if (expectation.type === "llm_review") return expectation.criteria;
  return expectation.type === "custom" ? expectation.name : expectation.command;
}
