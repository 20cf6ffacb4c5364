import * as z from "zod";

const text = z.string().trim().min(1).max(200);

export const missedRuleSchema = z.enum(["once", "skip"]);

const timingFields = z.object({
  cron: text.optional().describe('When it recurs, such as "30 2 * * 1-5".'),
  at: text.optional().describe('Its single time, such as "2030-01-31T09:00".'),
  timezone: text.optional().describe('A zone such as "Europe/Berlin". Default: that of the host, at creation.'),
  endDate: text.optional().describe("No run starts after this time, or after this day."),
  missed: missedRuleSchema.optional().describe('Whether missed times get one late run. Default: "once".'),
});
export type TimingFields = z.infer<typeof timingFields>;

/**
 * A mission's `schedule`, as it was written. `schedules/timing.ts` judges its meaning: that depends on the day and on
 * the host's zone data, which must never make a stored record unreadable.
 */
export const timingSchema = z.union(
  [text, timingFields],
  'must be a cron expression, a time, or an object with "cron" or "at", and perhaps "timezone", "endDate" and "missed" ("once" or "skip").',
);

export function timingFieldsOf(timing: z.infer<typeof timingSchema>): TimingFields {
  if (typeof timing !== "string") return timing;
  return /^\d{4}-\d|:/.test(timing) ? { at: timing } : { cron: timing };
}
