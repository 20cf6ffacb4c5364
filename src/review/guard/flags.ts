// Turns findings into a bounded number of flags.
import { createHash } from "node:crypto";
import { looksSecret } from "../../domain/review/guarded.js";
import type { Flag } from "../../domain/review/work.js";
import { groupBy } from "../../lib/lists.js";
import { oneLine, plural } from "../../lib/text.js";
import type { Finding, Sides } from "./finding.js";

const MAX_FLAGS = 30;
const MAX_REASONS = 3;
const MAX_DIFF = 4000;
const MAX_LINE = 300;
/** Bounds the time that a diff takes, in a way that does not depend on the machine. */
const MAX_EDITS = 1000;

export async function flagsOf(findings: Finding[], files: Map<string, Sides>): Promise<Flag[]> {
  const all = [...groupBy(findings, ({ kind, path }) => [`${kind} ${path}`]).values()];
  const flags: Flag[] = [];
  for (const group of all.slice(0, MAX_FLAGS)) {
    const [{ kind, path }] = group;
    const reasons = group.slice(0, MAX_REASONS).map(({ says }) => says);
    const more = group.length > MAX_REASONS ? `; and ${group.length - MAX_REASONS} more` : "";
    const diff = await diffOf(files.get(path));
    const message = `In ${oneLine(path, 300)}, ${reasons.join("; ")}${more}.`;
    flags.push({ kind, path, message, ...(diff && { diff }), fingerprint: fingerprintOf(group) });
  }
  const rest = all.slice(MAX_FLAGS);
  if (!rest[0]) return flags;
  const paths = oneLine([...new Set(rest.map(([{ path }]) => path))].join(", "), 500);
  const message = `${plural(rest.length, "more flag")} not shown, in ${paths}.`;
  return [...flags, { kind: rest[0][0].kind, message, fingerprint: fingerprintOf(rest.flat()) }];
}

/** For when the guard cannot tell. */
export function doubt(message: string, about: unknown): Flag {
  return { kind: "check_altered", message, fingerprint: sha256([message, about]) };
}

function fingerprintOf(findings: Finding[]): string {
  return sha256(findings.map(({ kind, path, about }) => sha256([kind, path, about])).sort());
}

function sha256(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

async function diffOf(file: Sides | undefined): Promise<string | undefined> {
  if (file?.before === undefined || file.after === undefined || looksSecret(file.path)) return undefined;
  const { path, before, after } = file;
  const { structuredPatch } = await import("diff");
  const patch = structuredPatch(path, path, before, after, "", "", { context: 3, maxEditLength: MAX_EDITS });
  const hunks = patch?.hunks ?? [wholeFile(before, after)];
  const texts = hunks.map(({ oldStart, oldLines, newStart, newLines, lines }) => {
    const shown = lines.map((line) => (line.length > MAX_LINE ? `${line.slice(0, MAX_LINE)}...` : line));
    return [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`, ...shown].join("\n");
  });
  if (texts.length === 0) return undefined;
  const text = [`--- a/${path}`, `+++ b/${path}`, ...texts].join("\n");
  const whole = text.length > MAX_DIFF ? `${text.slice(0, text.lastIndexOf("\n", MAX_DIFF))}\n[... cut]` : text;
  return whole.replace(/\p{Surrogate}/gu, "");
}

function wholeFile(before: string, after: string) {
  const signed = (sign: string, text: string) => (text === "" ? [] : text.split("\n").map((line) => sign + line));
  const [removed, added] = [signed("-", before), signed("+", after)];
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines: [...removed, ...added] };
}
