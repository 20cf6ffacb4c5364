import * as z from "zod";
import { sessionRecordSchema } from "./chat.js";
import { missionRecordSchema } from "./mission.js";
import { notificationRecordSchema } from "./notification.js";
import { receiptRecordSchema } from "./receipt.js";
import { scheduleRecordSchema } from "./schedule.js";
import { taskRecordSchema } from "./task.js";

/** A small named value of the supervisor's own, such as its place in the ledger. */
const metaRecordSchema = z.object({ id: z.string(), status: z.literal("current"), value: z.unknown() });

/** Every kind of stored record. One whose `status` is in `ended` is history; any other is live. */
export const COLLECTIONS = {
  tasks: { schema: taskRecordSchema, ended: ["done", "failed"] },
  missions: { schema: missionRecordSchema, ended: ["completed", "failed", "cancelled"] },
  schedules: { schema: scheduleRecordSchema, ended: ["ended"] },
  notifications: { schema: notificationRecordSchema, ended: ["sent", "failed"] },
  sessions: { schema: sessionRecordSchema, ended: ["stored"] },
  receipts: { schema: receiptRecordSchema, ended: ["kept"] },
  meta: { schema: metaRecordSchema, ended: [] },
} as const;

export type Collection = keyof typeof COLLECTIONS;
export type RecordOf<C extends Collection> = z.infer<(typeof COLLECTIONS)[C]["schema"]>;
