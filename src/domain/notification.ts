import * as z from "zod";

export const notificationRecordSchema = z.object({ id: z.string(), status: z.enum(["pending", "sent", "failed"]) });
