import * as z from "zod";
import { nearest } from "../../lib/suggest.js";

const OPERATORS = ["eq", "ne", "gt", "gte", "lt", "lte", "in", "contains", "startsWith", "exists"] as const;

const scalar = z.union([z.string().max(10_000), z.number(), z.boolean()]);

const fields = z.object({
  field: z.string().trim().min(1).max(200).describe('What to look at, with dots for depth, such as "usage.usd".'),
  op: z.enum(OPERATORS).default("eq").describe("How to compare. `contains` ignores case."),
  value: z
    .union([scalar, z.array(scalar).max(1000)])
    .optional()
    .describe("What to compare with."),
});
export type Condition = z.infer<typeof fields>;

/** Conditions that must all hold. With `known`, each field must start with one of those names. */
export function conditionsSchema(known?: readonly string[]): z.ZodArray<typeof fields> {
  const checked = fields.superRefine(({ field, op, value }, context) => {
    const problem = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
    if (known && !known.some((name) => field === name || (name.endsWith(".") && field.startsWith(name)))) {
      const meant = nearest(field, known);
      problem("field", `is not known. ${meant ? `Did you mean "${meant}"?` : `Use one of: ${known.join(", ")}`}`);
    }
    if (op === "exists") {
      if (value !== undefined && typeof value !== "boolean") problem("value", 'must be true or false for "exists".');
    } else if (value === undefined) problem("value", `is missing. "${op}" needs something to compare with.`);
    else if (Array.isArray(value) !== (op === "in"))
      problem("value", 'must be a list for "in", and one value otherwise.');
    else if (/^[gl]te?$/.test(op) && typeof value !== "number") problem("value", `must be a number for "${op}".`);
  });
  return z.array(checked).max(100);
}

export function allHold(conditions: readonly Condition[] | undefined, facts: unknown): boolean {
  return conditions?.every((condition) => holds(condition, facts)) ?? true;
}

/** A fact that is missing equals nothing, and is neither above nor below anything. Of a list, one item must fit. */
export function holds({ field, op, value }: Condition, facts: unknown): boolean {
  const found = field.split(".").reduce(fieldOf, facts) ?? undefined;
  if (op === "exists") return (found !== undefined) === (value ?? true);
  const items = Array.isArray(found) ? found : [found];
  return op === "ne" ? !items.includes(value) : items.some((item) => compare(item, op, value));
}

export function describeCondition({ field, op, value }: Condition): string {
  return [field, op, JSON.stringify(value)].filter(Boolean).join(" ");
}

function fieldOf(object: unknown, key: string): unknown {
  const has = typeof object === "object" && object !== null && Object.hasOwn(object, key);
  return has ? (object as Record<string, unknown>)[key] : undefined;
}

function compare(found: unknown, op: Condition["op"], value: Condition["value"]): boolean {
  if (op === "eq") return found === value;
  if (op === "in") return Array.isArray(value) && value.some((item) => item === found);
  if (op === "contains") return typeof found === "string" && found.toLowerCase().includes(String(value).toLowerCase());
  if (op === "startsWith") return typeof found === "string" && found.startsWith(String(value));
  if (typeof found !== "number" || typeof value !== "number") return false;
  return op === "gt" ? found > value : op === "gte" ? found >= value : op === "lt" ? found < value : found <= value;
}
