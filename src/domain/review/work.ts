// What a task changed, and what becomes of it.
import * as z from "zod";
import { checkResultSchema } from "./expectation.js";

const changedFilesSchema = z.object({
  created: z.array(z.string()),
  edited: z.array(z.string()),
  deleted: z.array(z.string()),
});

/** The list may grow. */
const flagKindSchema = z.enum([
  "test_deleted",
  "test_skipped",
  "test_focused",
  "assertion_changed",
  "check_altered",
  "protected_file",
  "no_change",
  "not_read_only",
  "work_dropped",
  "installed_packages",
  "secret_added",
]);

/** A reason to doubt that the checks show the work to be done. */
export const flagSchema = z.object({
  kind: flagKindSchema,
  path: z.string().optional(),
  message: z.string(),
  /** The part of the change that it is about, as a bounded unified diff. */
  diff: z.string().optional(),
  /** The same for as long as what is flagged stays the same, so that an approval covers that and nothing else. */
  fingerprint: z.string(),
});
export type Flag = z.infer<typeof flagSchema>;

/** The work as it stood when its review began. */
export const changesSchema = z.object({
  files: changedFilesSchema,
  flags: z.array(flagSchema),
  /** With isolation: `work` is a commit that holds the change, on top of `base`. The task started from `since`. */
  commits: z.object({ since: z.string(), base: z.string(), work: z.string() }).optional(),
  /** Set if there was no snapshot of the folder to compare it with. */
  isBlind: z.literal(true).optional(),
  /** Files that still hold the markers of a conflict. */
  unresolved: z.array(z.string()).optional(),
  /** Files that hold a known secret. */
  withSecrets: z.array(z.string()).optional(),
});
export type Changes = z.infer<typeof changesSchema>;

/** The work on top of its branch's tip, `onto`. `commit` is `onto` itself where nothing is left to land. */
export const mergeSchema = z.object({
  branch: z.string(),
  onto: z.string(),
  commit: z.string(),
  conflicts: z.array(z.string()),
  /** The first of the files that the checkout held and that will not land, other than those of setup and copyFiles. */
  untracked: z.array(z.string()).optional(),
  /** Set if setup ran again because the task changed a package manifest, or what setup had made. */
  isSetUpAnew: z.literal(true).optional(),
  /** Set if it lands with other tasks. The branch moves from this `onto` to this `commit`, on which their checks passed. */
  batch: z.object({ onto: z.string(), commit: z.string() }).optional(),
});
export type Merge = z.infer<typeof mergeSchema>;

/** The commit on which the checks of a task that has landed passed. */
export function checkedCommit({ merge }: { merge?: Merge }): string | undefined {
  return (merge?.batch ?? merge)?.commit;
}

/** A check that fails on a merged tree: the task that it belongs to, and its place in that task's expectations. */
export const mergeFailureSchema = z.object({
  taskId: z.string(),
  index: z.number(),
  result: checkResultSchema,
  /** It passed when it was run again, so it counts against nobody. */
  isFlaky: z.literal(true).optional(),
});
export type MergeFailure = z.infer<typeof mergeFailureSchema>;

export const landingSchema = z.object({
  branch: z.string(),
  commit: z.string().optional(),
  /** The name of its checkout's folder, if that was not named after the task. */
  folder: z.string().optional(),
});
export type Landing = z.infer<typeof landingSchema>;

/** Paths are relative to the project's folder. */
export interface FileChange {
  path: string;
  kind: "created" | "edited" | "deleted";
  /** Differs between any two contents, modes or link targets that the file has after the change. */
  digest: string;
}

/** A change, with the text on both sides. That is undefined for a file that is absent, binary, too large or not kept. */
export interface ChangeSet {
  changes: FileChange[];
  /** The folders of installed packages, such as `node_modules`, that the change brings into the repository. */
  installed?: string[];
  before(path: string): Promise<string | undefined>;
  after(path: string): Promise<string | undefined>;
}
