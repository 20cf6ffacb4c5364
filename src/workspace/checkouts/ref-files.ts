// Reads refs from the files that git keeps them in, as gitrepository-layout(5) gives them. A task needs a dozen such
// readings, and each would otherwise cost a process.
import fs from "node:fs";
import { join } from "node:path";
import { systemCode } from "../../lib/errors.js";

const OBJECT = /^[\da-f]{40,64}$/;
/** Git passes over a file that no ref could be named as, such as the "main 2" that a sync service leaves. */
const NO_NAME = /[\s\p{Cc}~^:?*[\\]|\.\.|@\{|\.$/u;
const PACKED = /^([\da-f]{40,64}) (.+)$/gm;

let lastPacked: { stamp: string; refs: [string, string][] } | undefined;

/** The refs in these folders, or of these names, in order. Undefined if only git can tell, as with a reftable or a symbolic ref. */
export function readRefFiles(commonDir: string, prefixes: string[]): Map<string, string> | undefined {
  if (fs.existsSync(join(commonDir, "reftable"))) return undefined;
  const names = prefixes.map((prefix) => prefix.replace(/\/$/, ""));
  // The loose ones come first. `git pack-refs` writes a ref's packed line before it removes its file, so none is missed.
  const loose = names.flatMap((name) => looseRefs(commonDir, name));
  // HFS+ decomposes the names of files, and git composes them again.
  const isPlain = (ref: string) => !NO_NAME.test(ref) && ref === ref.normalize();
  if (loose.some(([ref, object]) => !OBJECT.test(object) || !isPlain(ref))) return undefined;
  const packed = packedRefs(commonDir).filter(([ref]) =>
    names.some((name) => ref.startsWith(name) && (ref.length === name.length || ref[name.length] === "/")),
  );
  return new Map([...new Map([...packed, ...loose])].sort(([a], [b]) => (a < b ? -1 : 1)));
}

function looseRefs(commonDir: string, ref: string): [string, string][] {
  const path = join(commonDir, ref);
  try {
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return stats ? [[ref, fs.readFileSync(path, "utf8").trim()]] : [];
    const names = fs.readdirSync(path).filter((name) => !name.startsWith(".") && !name.endsWith(".lock"));
    return names.flatMap((name) => looseRefs(commonDir, `${ref}/${name}`));
  } catch (error) {
    // It has just been packed or deleted, or another ref's file is where its folder would be.
    if (["ENOENT", "ENOTDIR"].includes(systemCode(error) ?? "")) return [];
    throw error;
  }
}

/** The file can have a hundred thousand lines, and git replaces it whole. */
function packedRefs(commonDir: string): [string, string][] {
  const file = join(commonDir, "packed-refs");
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats) return [];
  const stamp = `${file} ${stats.ino} ${stats.size} ${stats.ctimeMs}`;
  if (lastPacked?.stamp !== stamp) {
    const lines = [...fs.readFileSync(file, "utf8").matchAll(PACKED)];
    lastPacked = { stamp, refs: lines.map(([, object = "", ref = ""]) => [ref, object]) };
  }
  return lastPacked.refs;
}
