// What is stored of each task's snapshot, apart from the files' content.
import fs from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { ensureDir, TEMP_SUFFIX, writeFileAtomic } from "../../stores/durable.js";
import { namesIn } from "../../stores/reading.js";
import { readPlain } from "./scan.js";

const MAX_RECORD = 2 ** 28;

const pairs = <Value extends z.ZodType>(value: Value) => z.array(z.tuple([z.string(), value]));
const seenSchema = z.tuple([z.string(), z.string(), z.number().optional()]);
const repositorySchema = z.object({
  /** From the project's folder, with a slash at its end. Empty for the repository that holds the project. */
  folder: z.string(),
  head: z.string(),
  /** The object of each file that the index has otherwise than HEAD. */
  staged: pairs(z.string()),
});
export type Repository = z.infer<typeof repositorySchema>;

export const folderSnapshotSchema = z.object({
  /** Why the folder could not be read. */
  unseen: z.string().optional(),
  rules: pairs(z.string()),
  /** The task's starting point. Once the snapshot is closed, only the files that the task changed. */
  files: pairs(seenSchema),
  /** Those files as the task left them. Set once the snapshot is closed. */
  end: pairs(seenSchema).optional(),
  /** The settings that were kept of files that also hold tokens, by the file's hash. */
  extracts: pairs(z.string()).default([]),
  /** Format 1 has none, and copies of tests only. */
  repositories: z.array(repositorySchema).optional(),
  /** For each file that an earlier run changed: the last version that was not the task's, and HEAD at that time. */
  others: pairs(z.object({ seen: seenSchema.optional(), head: z.string().optional() })).default([]),
});
export type Snapshot = z.infer<typeof folderSnapshotSchema>;

/** `open` while the task works in the folder, `closed` while it waits, and `ended` once nothing is left to put back. */
export type Stage = keyof typeof FOLDERS;
/** Of two records that a kill has left, the first in this order counts. */
const FOLDERS = { open: "", closed: "closed", ended: "ended" };
export const STAGES = Object.keys(FOLDERS) as Stage[];

export class Records {
  constructor(private readonly dir: string) {}

  stageOf(taskId: string): Stage | undefined {
    return STAGES.find((stage) => fs.existsSync(this.pathOf(taskId, stage)));
  }

  list(stages: Stage[]): string[] {
    const names = stages.flatMap((stage) => namesIn(join(this.dir, FOLDERS[stage])));
    return [...new Set(names)].flatMap((name) => (name.endsWith(".json") ? decodeURIComponent(name.slice(0, -5)) : []));
  }

  /** Undefined if it is gone or damaged. */
  read(taskId: string): Snapshot | undefined {
    const data = readPlain(this.pathOf(taskId, this.stageOf(taskId) ?? "open"), MAX_RECORD);
    try {
      return data && folderSnapshotSchema.parse(JSON.parse(data.toString()));
    } catch {
      return undefined;
    }
  }

  /** An ended record serves only the task's diff, and is not worth a wait for the disk. */
  write(taskId: string, stage: Stage, snapshot: Snapshot): void {
    const [before, path] = [this.stageOf(taskId), this.pathOf(taskId, stage)];
    ensureDir(dirname(path));
    writeFileAtomic(path, JSON.stringify(snapshot), { sync: stage !== "ended", tempDir: this.dir });
    if (before) for (const other of this.pathsOf(taskId)) if (other !== path) fs.rmSync(other, { force: true });
  }

  pathsOf(taskId: string): string[] {
    return STAGES.map((stage) => this.pathOf(taskId, stage)).filter((path) => fs.existsSync(path));
  }

  removeHalfWritten(): void {
    for (const name of namesIn(this.dir)) if (name.endsWith(TEMP_SUFFIX)) fs.rmSync(join(this.dir, name));
  }

  private pathOf(taskId: string, stage: Stage): string {
    return join(this.dir, FOLDERS[stage], `${encodeURIComponent(taskId)}.json`);
  }
}
