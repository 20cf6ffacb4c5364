import { basename } from "node:path";
import type { AttachmentRef } from "../../domain/tasks/attachment.js";
import type { CommandContext } from "./context.js";

export type Upload = { name: string; data?: string; text?: string };

/** Reads the user's own files here, so they may be anywhere, also with `--url`. */
export async function readUploads(context: CommandContext, files: string[]): Promise<Upload[]> {
  if (files.length === 0) return [];
  const { uploadOf } = await import("../../services/attachments.js");
  return files.map((file) => uploadOf(basename(file), context.locate(file)));
}

/** Sends them to be stored, and gives a task's `attachments` for them. */
export async function attach(context: CommandContext, uploads: Upload[]): Promise<AttachmentRef[] | undefined> {
  if (uploads.length === 0) return undefined;
  const polpo = await context.polpo();
  const refs: AttachmentRef[] = [];
  for (const upload of uploads) refs.push({ name: upload.name, id: (await polpo.attachments.add(upload)).id });
  return refs;
}
