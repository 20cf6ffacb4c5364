import * as z from "zod";
import { isId } from "../ids.js";

export const MAX_ATTACHMENTS = 20;
/** About 70,000 tokens. */
export const MAX_ATTACHED_TEXT_BYTES = 250_000;
export const TEXT_TYPE = "text/plain";

export const attachmentName: z.ZodString = z.string().trim().min(1).max(4096);
export const attachmentId: z.ZodString = z.string().refine(isId, "is not the id of an attachment.");

const attachmentRefSchema = z.object({
  name: attachmentName.describe("The name that the agent sees."),
  id: attachmentId.describe("The id that `attachments.add` gave."),
});
export type AttachmentRef = z.infer<typeof attachmentRefSchema>;

/** A path is read when its task is stored, and from then on the task holds the reference. */
export const attachmentSchema = z.union([attachmentName, attachmentRefSchema]);

/** One for each distinct content, however many tasks name it. `data` is base64, and a text's is UTF-8. */
export const attachmentRecordSchema = z.object({
  id: z.string(),
  status: z.literal("stored"),
  /** When it was last given. */
  at: z.number(),
  mimeType: z.string(),
  data: z.string(),
});
export type AttachmentRecord = z.infer<typeof attachmentRecordSchema>;
