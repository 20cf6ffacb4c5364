// The ledger and the folder's snapshots are files under every store. A migration leaves them be, and a backup holds them.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { without } from "../../lib/lists.js";
import { ensureDir, writeFileAtomic } from "../durable.js";
import { namesIn, unlessMissing } from "../reading.js";
import { type ItemOf, STATE_FILE } from "./items.js";

const FOLDERS = [
  ...["", "/closed", "/ended", "/texts", "/kept"].map((part) => `snapshots${part}`),
  // Until a project of format 1 has been opened.
  ...["baselines", "baselines/texts"],
  "ledger",
];

/** Read them after the store, so that the ledger reaches at least as far as the store's place in it. */
export function* stateFiles(stateDir: string): Generator<ItemOf<"file">> {
  const paths = FOLDERS.flatMap((dir) => namesIn(join(stateDir, dir)).map((name) => `${dir}/${name}`));
  for (const path of paths.filter((path) => STATE_FILE.test(path)).sort()) {
    const bytes = unlessMissing(() => fs.readFileSync(join(stateDir, path)));
    if (bytes) yield { kind: "file", path, data: bytes.toString("base64") };
  }
}

/** Says whether it had to change anything. */
export function restoreFile(stateDir: string, { path, data }: ItemOf<"file">): boolean {
  const target = join(stateDir, path);
  const present = unlessMissing(() => fs.readFileSync(target));
  const saved = Buffer.from(data, "base64");
  const wanted = present && path.startsWith("ledger/") ? mergeDay(saved, present) : saved;
  if (present?.equals(wanted)) return false;
  ensureDir(dirname(target));
  writeFileAtomic(target, wanted);
  return true;
}

/**
 * The restored store knows its place in a day by a byte offset, so the saved bytes come first, unchanged. Calls that
 * only this folder knows of follow them, and are counted next.
 */
function mergeDay(saved: Buffer, present: Buffer): Buffer {
  if (present.subarray(0, saved.length).equals(saved)) return present;
  const linesOf = (bytes: Buffer) => bytes.toString("latin1").split("\n").filter(Boolean);
  const further = without(linesOf(present), linesOf(saved));
  return Buffer.concat([saved, Buffer.from(further.map((line) => `\n${line}`).join(""), "latin1")]);
}
