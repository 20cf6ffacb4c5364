import * as z from "zod";
import { hasDistinctNames, label, scoreSchema } from "../config/policy.js";

const dimensionFields = z.object({
  name: label.describe("Names the dimension."),
  weight: z.number().positive().max(1e6).default(1).describe("Its share of the score. Weights need not add up to 1."),
  description: z.string().max(10_000).optional().describe("What it is about."),
  rubric: z
    .union([
      z.string().max(10_000),
      z.record(z.string().regex(/^[1-5]$/, "is not a score from 1 to 5."), z.string().max(10_000)),
    ])
    .optional()
    .describe('How to score it: text, or a text for each score, such as {"1": "...", "5": "..."}.'),
});
export type Dimension = z.infer<typeof dimensionFields>;

export const DEFAULT_DIMENSIONS: readonly Dimension[] = [
  { name: "correctness", weight: 0.35, description: "It does what the task asks, without faults." },
  { name: "completeness", weight: 0.3, description: "No part of the task is missing or stubbed." },
  { name: "code_quality", weight: 0.2, description: "It is clear, and fits the code around it." },
  { name: "edge_cases", weight: 0.15, description: "Unusual input and failures are handled." },
];

export const DEFAULT_THRESHOLD = 3;

export const reviewFields = {
  criteria: z
    .string()
    .max(100_000)
    .regex(/\S/, "is blank. Write what the judges are to look for.")
    .describe("What the judges look for."),
  dimensions: z
    .array(z.union([label, dimensionFields]))
    .min(1)
    .max(20)
    .refine(
      (given) => hasDistinctNames(dimensionsOf({ dimensions: given })),
      "has two dimensions of one name. Rename one.",
    )
    .optional()
    .describe("What is scored. Default: correctness, completeness, code_quality and edge_cases."),
  threshold: scoreSchema.optional().describe("The score that the mean, and correctness, must reach. Default: 3."),
};

/** One judge's verdict: a score for every dimension. */
export const judgementSchema = z.array(z.object({ dimension: z.string(), score: scoreSchema, reasoning: z.string() }));
export type Judgement = z.infer<typeof judgementSchema>;

export const dimensionScoreSchema = z.object({
  dimension: z.string(),
  weight: z.number(),
  /** The median of `verdicts`. */
  score: z.number(),
  verdicts: z.array(z.object({ score: z.number(), reasoning: z.string() })),
});
export type DimensionScore = z.infer<typeof dimensionScoreSchema>;

export function dimensionsOf({ dimensions }: { dimensions?: (string | Dimension)[] }): readonly Dimension[] {
  return (
    dimensions?.map((given) => (typeof given === "string" ? { name: given, weight: 1 } : given)) ?? DEFAULT_DIMENSIONS
  );
}

/** The median of each dimension, so that one judge cannot carry it, then their weighted mean. */
export function combine(
  dimensions: readonly Dimension[],
  judgements: Judgement[],
): { score: number; scores: DimensionScore[] } {
  const scores = dimensions.map(({ name, weight }) => {
    const given = judgements.flatMap((judgement) => judgement.find(({ dimension }) => dimension === name) ?? []);
    const verdicts = given.map(({ score, reasoning }) => ({ score, reasoning }));
    return { dimension: name, weight, score: median(verdicts.map(({ score }) => score)), verdicts };
  });
  const total = scores.reduce((sum, { weight }) => sum + weight, 0);
  return { score: rounded(scores.reduce((sum, { score, weight }) => sum + score * weight, 0) / total), scores };
}

/** The dimensions that fail the work whatever its mean: any that is missing or broken, and correctness under the threshold. */
export function failingAlone(scores: DimensionScore[], threshold: number): DimensionScore[] {
  return scores.filter(
    ({ dimension, score }) => score <= 1 || (dimension.toLowerCase() === "correctness" && score < threshold),
  );
}

/** Undefined where there is no score. */
export function meanScore(scores: (number | undefined)[]): number | undefined {
  const given = scores.filter((score) => score !== undefined);
  return given.length === 0 ? undefined : rounded(given.reduce((sum, score) => sum + score, 0) / given.length);
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2;
}

/** Drops the noise of binary fractions, by which all threes would miss a threshold of 3, and no more than that. */
function rounded(score: number): number {
  return Math.round(score * 1e6) / 1e6;
}
