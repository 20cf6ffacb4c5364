// Prepares the flags on changed tests. Which of them are raised is settled once the old tests and the audit are in.

import type { Doubt, RemovedTest } from "../../domain/review/proof.js";
import { without } from "../../lib/lists.js";
import { oneLine, trimmedLines } from "../../lib/text.js";
import type { Finding, Sides } from "./finding.js";
import { flagsOf } from "./flags.js";
import type { TestChange } from "./test-changes.js";

/** A file that may be to blame if the old tests fail. Without a `change`, it is only for the tests that it lost. */
export interface Suspect {
  file: Sides;
  change?: Pick<Finding, "kind" | "says"> & Pick<Doubt, "about">;
}

export function suspectOf(
  { role, handling, isNew }: TestChange,
  file: Sides,
  copies: Set<string | undefined>,
): Suspect {
  if (handling !== "swapped" || (isNew && role === "test")) return { file };
  const { kind, before, after } = file;
  if (role === "check") {
    const says = `what a check runs, or its runner's settings, ${isNew ? "are new" : "changed"}`;
    return { file, change: { kind: "check_altered", says, about: "rewritten" } };
  }
  if (kind === "deleted") {
    const about = before !== undefined && copies.has(before) ? "extended" : "rewritten";
    return { file, change: { kind: "test_deleted", says: "a test or its data is gone with the file", about } };
  }
  const isExtended =
    before !== undefined && after !== undefined && without(trimmedLines(before), trimmedLines(after)).length === 0;
  const says = isExtended ? "lines were added to existing tests" : "existing tests, or what they read, changed";
  return { file, change: { kind: "assertion_changed", says, about: isExtended ? "extended" : "rewritten" } };
}

export async function doubtsOf(
  suspects: Suspect[],
  removed: RemovedTest[],
  files: Map<string, Sides>,
): Promise<Doubt[]> {
  const groups = new Map<Doubt["about"], Finding[]>();
  const add = (about: Doubt["about"], finding: Finding) =>
    groups.get(about)?.push(finding) ?? groups.set(about, [finding]);
  for (const { file, change } of suspects) {
    const lost = removed.filter(({ path }) => path === file.path);
    if (lost.length === 0 && !change) continue;
    const place = { path: file.path, about: linesChangedIn(file) };
    for (const { name, how } of lost) {
      const says = `${name ? `"${oneLine(name, 100)}"` : "a test"} was ${how}`;
      add("removed", { ...place, kind: how === "removed" ? "test_deleted" : "test_skipped", says });
    }
    if (change && lost.length === 0) add(change.about, { ...change, ...place });
  }
  const doubts: Doubt[] = [];
  for (const [about, findings] of groups)
    doubts.push(...(await flagsOf(findings, files)).map((flag) => ({ ...flag, about })));
  return doubts;
}

/** What an approval covers. It stays the same when the change is put on top of other work. */
export function linesChangedIn({ before, after, digest }: Sides): string {
  if (before === undefined || after === undefined) return digest;
  const [was, is] = [trimmedLines(before), trimmedLines(after)];
  const [lost, added] = [without(was, is), without(is, was)];
  return lost.length + added.length > 0 ? JSON.stringify([lost, added]) : digest;
}
