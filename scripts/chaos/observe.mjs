// What can be seen of a project's files from outside.
import { closeSync, fstatSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** The checkouts of the project in `dir` are in the one folder whose path starts with this. */
export const checkoutsPrefixOf = (dir) => join(dirname(dir), "state/polpo/checkouts", `${basename(dir)}-`);
/** The round's `TMPDIR`. Its path is short, since Polpo uses /tmp in place of a long one, and leftovers there would go unseen. */
export const tempOf = (dir) => join(dirname(dir), basename(dir).replace("round-", "t"));

export function checkoutsOf(dir) {
  const prefix = checkoutsPrefixOf(dir);
  const roots = listFolder(dirname(prefix)).map((name) => join(dirname(prefix), name));
  return roots.filter((path) => path.startsWith(prefix));
}

export const readText = (path) => unlessGone(() => readFileSync(path, "utf8")) ?? "";
export const listFolder = (path, options) => unlessGone(() => readdirSync(path, options)) ?? [];

/** A function that returns the events logged since its last call. */
export function followEvents(dir) {
  const folder = join(dir, ".polpo/state/events");
  const offsets = new Map();
  return () => {
    const files = listFolder(folder).filter((name) => name.endsWith(".jsonl"));
    files.sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10));
    return files.flatMap((name) => {
      const offset = offsets.get(name) ?? 0;
      const fresh = readFrom(join(folder, name), offset);
      // What follows the last line break is still being written.
      const length = fresh.lastIndexOf("\n") + 1;
      offsets.set(name, offset + length);
      return (fresh.toString("utf8", 0, length).match(/[^\n]+/g) ?? []).map((line) => JSON.parse(line));
    });
  };
}

function readFrom(path, position) {
  const file = openSync(path);
  try {
    const buffer = Buffer.alloc(Math.max(0, fstatSync(file).size - position));
    return buffer.subarray(0, readSync(file, buffer, { position }));
  } finally {
    closeSync(file);
  }
}

/** A line that a kill cut short is no entry. */
export function readLedger(dir) {
  const lines = textsIn(join(dir, ".polpo/state/ledger"), /^[\d-]+\.jsonl$/).flatMap((text) => text.split("\n"));
  return lines.filter((line) => line.endsWith("}")).map((line) => JSON.parse(line));
}

/** The signatures of the judges' verdicts that are on disk. */
export function storedVerdicts(dir) {
  const state = join(dir, ".polpo/state");
  // Runners' folders come and go, which would cut the listing short.
  const folders = listFolder(state, { withFileTypes: true }).filter((one) => one.isDirectory() && one.name !== "runs");
  const stored = /\.jsonl?$/;
  const texts = [
    textsIn(state, stored),
    ...folders.map(({ name }) => textsIn(join(state, name), stored, { recursive: true })),
  ];
  return texts.flat().flatMap(verdictsIn);
}

export const verdictsIn = (text) => text.match(/verdict-\d+/g) ?? [];

function textsIn(folder, pattern, options) {
  return listFolder(folder, options).flatMap((name) => (pattern.test(name) ? readText(join(folder, name)) : []));
}

export function unlessGone(read) {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(error.code)) return undefined;
    throw error;
  }
}
