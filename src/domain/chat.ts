import * as z from "zod";

export const sessionRecordSchema = z.object({ id: z.string(), status: z.literal("stored") });
