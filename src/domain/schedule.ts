import * as z from "zod";

export const scheduleRecordSchema = z.object({ id: z.string(), status: z.enum(["active", "paused", "ended"]) });
