// What is known of a checkout, in a file beside it. It is written last, so a folder without one is half made.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, readFile, rm } from "node:fs/promises";
import { join, relative } from "node:path";
import * as z from "zod";
import { FORMAT_VERSION } from "../../domain/storage/format.js";
import { PolpoError, undefinedIfMissing } from "../../lib/errors.js";
import { TEMP_SUFFIX, writeFileAtomic } from "../../stores/durable.js";
import { parseVersioned } from "../../stores/reading.js";
import { isFolder, removeTree } from "./folders.js";
import { ASIDE, checkoutAt, idOf, type Layout, nameOf } from "./layout.js";

const commit = z.string().regex(/^[\da-f]{40,64}$/);
const differences = z.array(z.tuple([z.string(), z.string(), z.string()]));

export const checkoutRecordSchema = z.object({
  attempt: z.string(),
  since: commit,
  base: commit,
  /** The commit that its files were last read into, or made from. */
  held: commit,
  /** `reviewed`: no agent has worked there since `held`. `away`: its files are not the work, which is under its ref. */
  state: z.enum(["working", "reviewed", "away"]),
  /** Copied files, and ignored ones that setup made. They do not land, whatever becomes of the ignore rules. */
  excluded: z.array(z.string()),
  /** Those of them that were copied, which do not land even if the agent commits them. Without it, all count. */
  copied: z.array(z.string()).optional(),
  /** Those files among them that were changed by hand, and are set aside for the checks like other untracked ones. */
  altered: z.array(z.string()).optional(),
  /** The project's folder within the repository. */
  prefix: z.string().optional(),
  /** File by file, what setup and copyFiles left outside dependency folders. Without it, `excluded` tells. */
  furnished: z.array(z.string()).optional(),
  /** The empty folders that setup left. */
  emptyFolders: z.array(z.string()).optional(),
  /** How many files setup and copyFiles left that are ignored, and no cache. */
  fileCount: z.int().optional(),
  /** A hash of the manifests that setup last ran with. */
  manifests: z.string().optional(),
  /** Every check of this review saw only what will land. With `before`, the agent's other files have since come back. */
  exact: z.enum(["now", "before"]).optional(),
  /** The paths in the task's `file_exists` checks. */
  named: z.array(z.string()).optional(),
  fromSetup: differences,
  fromChecks: differences,
  isSetupDue: z.boolean(),
});
export type CheckoutRecord = z.infer<typeof checkoutRecordSchema>;

/** The top of the task's checkout. */
export function folderOf(layout: Layout, taskId: string): string {
  return checkoutAt(placeOf(layout, taskId));
}

/** The task's checkout, or a link to it. What belongs to the task rather than to the folder is named after this. */
export function placeOf({ root }: Layout, taskId: string): string {
  return join(root, nameOf(taskId));
}

/** The top of the checkout that `dir` is in. */
export function checkoutAround({ root }: Layout, dir: string): string {
  return join(root, relative(root, dir).split("/")[0] ?? "");
}

/** A file of ours about `dir`, a checkout or a submodule in one. It lies beside the checkout, out of its agent's reach. */
export function noteOf(layout: Layout, dir: string, name: string): string {
  const checkout = checkoutAround(layout, dir);
  const suffix = dir === checkout ? "" : `-${createHash("sha256").update(dir).digest("hex").slice(0, 12)}`;
  return join(`${checkout}.notes`, name + suffix);
}

export async function tasksWithCheckouts({ root }: Layout): Promise<string[]> {
  const names = (await readdir(root).catch(undefinedIfMissing)) ?? [];
  return names.filter((name) => !name.includes(".") && existsSync(join(root, name))).map(idOf);
}

/** Where files that will not land wait while the work is verified. */
export function asideOf(layout: Layout, taskId: string): string {
  return placeOf(layout, taskId) + ASIDE;
}

/** Undefined unless the checkout is there, and was made to the end. */
export async function readRecord(layout: Layout, taskId: string): Promise<CheckoutRecord | undefined> {
  const [dir, file] = [folderOf(layout, taskId), `${placeOf(layout, taskId)}.json`];
  const text = await readFile(file, "utf8").catch(undefinedIfMissing);
  if (text === undefined || !isFolder(dir)) return undefined;
  const record = checkoutRecordSchema.safeParse(parseVersioned(text, file)).data;
  if (record) return record;
  throw new PolpoError(
    "invalid_config",
    `${file} is damaged. Save what you need from ${dir}, delete both, then retry.`,
  );
}

export function writeRecord(layout: Layout, taskId: string, record: CheckoutRecord): CheckoutRecord {
  writeFileAtomic(`${placeOf(layout, taskId)}.json`, JSON.stringify({ format: FORMAT_VERSION, ...record }));
  return record;
}

export async function discard(layout: Layout, taskId: string): Promise<void> {
  await clearRecord(layout, taskId);
  await removeFolder(folderOf(layout, taskId));
  await rm(placeOf(layout, taskId), { force: true });
}

/** Do this before the folder goes, so that what a kill leaves of that is never taken for work. */
export async function clearRecord(layout: Layout, taskId: string): Promise<void> {
  await rm(`${placeOf(layout, taskId)}.json`, { force: true });
  await removeTree(asideOf(layout, taskId));
  // A kill may have left a record half written.
  const names = (await readdir(layout.root).catch(undefinedIfMissing)) ?? [];
  for (const name of names.filter((one) => one.startsWith(`${nameOf(taskId)}.json.`) && one.endsWith(TEMP_SUFFIX)))
    await rm(join(layout.root, name), { force: true });
}

/** Removes a checkout's folder, with what is kept about it. */
export async function removeFolder(dir: string): Promise<void> {
  for (const suffix of [".index", ".notes", ".copy", ""]) await removeTree(dir + suffix);
}
