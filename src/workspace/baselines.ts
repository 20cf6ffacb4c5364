// Records how the project's folder stands, without git and without starting a process.
import { statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { type BoundedChangeSet, looksSecret, MAX_GUARDED_TEXT } from "../domain/guarded.js";
import type { ProjectPaths } from "../domain/paths.js";
import type { Baselines } from "../domain/ports/checkouts.js";
import type { FileChange } from "../domain/work.js";
import { type Rules, ruleFilter } from "./baseline/rules.js";
import { contentOf, LIMITS, readPlain, type Seen, scan } from "./baseline/scan.js";
import { Shelf } from "./baseline/shelf.js";

/** The most text that one baseline keeps, in bytes. */
const MAX_KEPT = 256 * 2 ** 20;
const PAUSE_EVERY = 200;

export function createBaselines(paths: ProjectPaths, limits = LIMITS): Baselines {
  const shelf = new Shelf(join(paths.state, "baselines"));
  let latest = new Map<string, Seen>();
  let queue: Promise<unknown> = Promise.resolve();

  /** One at a time, so that each scan gains from the last, and no text is swept away before its record is written. */
  function inTurn<T>(step: () => T | Promise<T>): Promise<T> {
    const result = queue.then(step);
    queue = result.catch(() => {});
    return result;
  }

  async function look(rules: Rules, earlier?: Map<string, Seen>): Promise<Map<string, Seen> | string> {
    const known = (path: string) => latest.get(path) ?? earlier?.get(path);
    const files = await scan(paths.dir, () => ruleFilter(paths.dir, rules, !earlier), known, limits);
    if (typeof files !== "string") latest = files;
    return files;
  }

  async function take(taskId: string, keeps: (path: string) => boolean): Promise<void> {
    if (shelf.has(taskId)) return;
    const rules: Rules = new Map();
    const files = await look(rules);
    const head = { version: 1, taskId } as const;
    if (typeof files === "string") return shelf.write({ ...head, rules: [], unseen: files, files: [], texts: [] });
    const texts = await keepTexts(shelf, paths.dir, files, keeps);
    shelf.write({ ...head, rules: [...rules], files: [...files], texts });
  }

  async function compare(taskId: string): Promise<BoundedChangeSet | undefined> {
    const baseline = shelf.read(taskId);
    if (!baseline) return undefined;
    const earlier = new Map(baseline.files);
    const now = baseline.unseen ?? (await look(new Map(baseline.rules), earlier));
    const none = async () => undefined;
    if (typeof now === "string") return { changes: [], before: none, after: none, unseen: now };
    const kept = new Set(baseline.texts);
    return {
      changes: changesBetween(earlier, now),
      async before(path) {
        const name = contentOf(earlier.get(path)?.[0] ?? "");
        return kept.has(name) ? textOf(shelf.text(name)) : undefined;
      },
      after: async (path) => (now.has(path) ? textOf(readPlain(join(paths.dir, path), MAX_GUARDED_TEXT)) : undefined),
    };
  }

  return {
    take: (taskId, keeps) => inTurn(() => take(taskId, keeps)),
    compare: (taskId) => inTurn(() => compare(taskId)),
    list: async () => shelf.list(),
    drop: (taskIds) => inTurn(() => shelf.drop(taskIds)),
  };
}

async function keepTexts(
  shelf: Shelf,
  root: string,
  files: Map<string, Seen>,
  keeps: (path: string) => boolean,
): Promise<string[]> {
  const texts = new Set<string>();
  let [room, count] = [MAX_KEPT, 0];
  for (const [path, [digest]] of files) {
    if (!keeps(path) || looksSecret(path)) continue;
    if (++count % PAUSE_EVERY === 0) await setImmediate();
    const size = sizeOf(join(root, path));
    if (size > Math.min(room, MAX_GUARDED_TEXT)) continue;
    if (shelf.hasText(contentOf(digest), size)) texts.add(contentOf(digest));
    else {
      const data = readPlain(join(root, path), MAX_GUARDED_TEXT);
      if (!data || data.includes(0)) continue;
      texts.add(shelf.keepText(data));
    }
    room -= size;
  }
  return [...texts];
}

function sizeOf(path: string): number {
  try {
    return statSync(path).size;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}

function changesBetween(earlier: Map<string, Seen>, now: Map<string, Seen>): FileChange[] {
  const changes: FileChange[] = [];
  for (const [path, [digest]] of now) {
    const was = earlier.get(path)?.[0];
    if (was !== digest) changes.push({ path, kind: was === undefined ? "created" : "edited", digest });
  }
  for (const path of earlier.keys()) if (!now.has(path)) changes.push({ path, kind: "deleted", digest: "" });
  return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
}

function textOf(data: Buffer | undefined): string | undefined {
  return data?.includes(0) ? undefined : data?.toString();
}
