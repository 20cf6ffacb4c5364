import fs from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { MAX_GUARDED_TEXT } from "../../domain/guarded.js";
import { ensureDir, TEMP_SUFFIX, writeFileAtomic } from "../../stores/durable.js";
import { hash, readPlain } from "./scan.js";

const MAX_RECORD = 2 ** 28;

const baselineSchema = z.object({
  version: z.literal(1),
  taskId: z.string(),
  /** Why the folder could not be recorded. */
  unseen: z.string().optional(),
  rules: z.array(z.tuple([z.string(), z.string()])),
  files: z.array(z.tuple([z.string(), z.tuple([z.string(), z.string()])])),
  /** The hashes of the texts that were kept. */
  texts: z.array(z.string()),
});
export type Baseline = z.infer<typeof baselineSchema>;

/** One record for each task, and one copy of each text that any of them keeps. */
export class Shelf {
  private readonly textDir: string;
  /** What the records name, so that a sweep need not read them all again. */
  private readonly textsOf = new Map<string, string[]>();

  constructor(private readonly dir: string) {
    this.textDir = join(dir, "texts");
  }

  has(taskId: string): boolean {
    return fs.existsSync(this.pathOf(taskId));
  }

  list(): string[] {
    return namesIn(this.dir).flatMap((name) => (name.endsWith(".json") ? decodeURIComponent(name.slice(0, -5)) : []));
  }

  read(taskId: string): Baseline | undefined {
    const data = readPlain(this.pathOf(taskId), MAX_RECORD);
    try {
      return data && baselineSchema.parse(JSON.parse(data.toString()));
    } catch {
      return undefined;
    }
  }

  write(baseline: Baseline): void {
    ensureDir(this.dir);
    writeFileAtomic(this.pathOf(baseline.taskId), JSON.stringify(baseline));
    this.textsOf.set(baseline.taskId, baseline.texts);
  }

  hasText(name: string, size: number): boolean {
    return fs.statSync(join(this.textDir, name), { throwIfNoEntry: false })?.size === size;
  }

  /** Not synced, as there may be thousands. One that a power cut tears reads as not kept, and an edit is then flagged. */
  keepText(data: Buffer): string {
    const name = hash(data);
    if (this.hasText(name, data.length)) return name;
    ensureDir(this.textDir);
    fs.writeFileSync(join(this.textDir, name), data, { mode: 0o600 });
    return name;
  }

  text(name: string): Buffer | undefined {
    const data = readPlain(join(this.textDir, name), MAX_GUARDED_TEXT);
    return data && hash(data) === name ? data : undefined;
  }

  drop(taskIds: string[]): void {
    const held = taskIds.filter((id) => this.has(id));
    if (held.length === 0) return;
    for (const id of held) {
      fs.rmSync(this.pathOf(id), { force: true });
      this.textsOf.delete(id);
    }
    const needed = new Set<string>();
    for (const id of this.list()) {
      const texts = this.textsOf.get(id) ?? this.read(id)?.texts ?? [];
      this.textsOf.set(id, texts);
      for (const name of texts) needed.add(name);
    }
    for (const name of namesIn(this.textDir)) {
      if (!needed.has(name)) fs.rmSync(join(this.textDir, name), { force: true });
    }
    for (const name of namesIn(this.dir)) {
      if (name.endsWith(TEMP_SUFFIX)) fs.rmSync(join(this.dir, name), { force: true });
    }
  }

  private pathOf(taskId: string): string {
    return join(this.dir, `${encodeURIComponent(taskId)}.json`);
  }
}

function namesIn(dir: string): string[] {
  return fs.existsSync(dir) ? fs.readdirSync(dir) : [];
}
