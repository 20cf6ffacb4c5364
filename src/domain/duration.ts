import * as z from "zod";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function parseDuration(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)?$/.exec(text.trim());
  return match ? Math.round(Number(match[1]) * (UNIT_MS[match[2] ?? "ms"] ?? 1)) : undefined;
}

/** Milliseconds, or text such as "90s". Parses to milliseconds. */
export const durationSchema: z.ZodType<number, number | string> = z
  .union([z.number(), z.string()])
  .transform((value, context) => {
    const ms = typeof value === "number" ? value : parseDuration(value);
    if (ms !== undefined && ms > 0) return ms;
    context.addIssue({ code: "custom", message: 'expected a positive duration, such as 5000, "90s" or "30m"' });
    return z.NEVER;
  });
