// Finds the ignored files of setup's and copyFiles' that were changed since, such as a patched package in node_modules.
// Such a change cannot land, so it must not be what makes the checks pass.
import { lstatSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toText } from "../git.js";
import { writtenAt } from "./folders.js";
import { readLog } from "./hand-edits.js";
import type { Layout } from "./layout.js";
import { type CheckoutRecord, folderOf, noteOf } from "./record.js";
import { DEPENDENCY } from "./scan.js";
import { isWithin } from "./trees.js";

/** What tools rewrite by themselves whenever they run. */
const CACHE =
  /(^|\/)(\.cache|\.tmp|\.vite[^/]*|\.[^/]+_cache|__pycache__|\.gradle|\.next|\.package-lock\.json|\.lock|[^/]+\.(log|tsbuildinfo))(\/|$)/;
/** The same, but a package may keep its code in a folder of such a name. */
const BUILD = /(^|\/)(target|obj)\//;

export function noteSetUp(layout: Layout, taskId: string): void {
  writeFileSync(noteOf(layout, folderOf(layout, taskId), "set-up"), "\n");
}

/** When setup last ended, by the file system's clock. */
export function setUpAt(layout: Layout, taskId: string): number | undefined {
  return statSync(noteOf(layout, folderOf(layout, taskId), "set-up"), { throwIfNoEntry: false })?.mtimeMs;
}

/** Those of these untracked files that are to stay as setup and copyFiles made them. */
export function watchedAmong({ excluded }: Pick<CheckoutRecord, "excluded">, paths: string[]): string[] {
  const folders = new Set(excluded);
  return paths.filter(
    (path) => isWithin(folders, path) && !CACHE.test(path) && (DEPENDENCY.test(path) || !BUILD.test(path)),
  );
}

/** Those of the watched files that were written after setup, other than by a check. */
export function alteredAmong(layout: Layout, taskId: string, record: CheckoutRecord, watched: string[]): string[] {
  const dir = folderOf(layout, taskId);
  const since = setUpAt(layout, taskId);
  if (since === undefined) return [];
  const [known, log] = [new Set(record.altered), readLog(layout, taskId)];
  return watched.filter((path) => {
    if (known.has(path)) return true;
    const stats = lstatSync(join(dir, toText(path)), { throwIfNoEntry: false });
    const time = stats ? writtenAt(stats) : 0;
    return time > since && !log?.isInCheck(time);
  });
}
