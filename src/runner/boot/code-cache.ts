import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";

/** A file starts with two 32-bit numbers: the checksum of its name and the rest, and how many runs it has learnt from. */
const HEADER_BYTES = 8;
/** One run does not call every common function, so a few add to the cache. After that nothing is written. */
const LEARNING_RUNS = 4;
const KEEP_MS = 14 * 24 * 3_600_000;
/** Marks a folder that all users share, such as /tmp. */
const STICKY = 0o1000;
/** These add code, not flags. */
const PRELOAD = /(?<=^|\s)(--require|--import|-r)[= ]\S+/g;

export interface CodeCache {
  /** `source` is ASCII. A cache that is missing, damaged, foreign or refused by V8 only makes this slower. */
  compile(path: string, source: Buffer): Script;
  /** Stores what V8 has compiled so far, so call it when the work is done. Never throws. */
  save(): void;
}

/** Keeps V8's compiled code in the first of `folders` that is this user's alone, or can be made so. */
export function openCodeCache(folders: string[]): CodeCache {
  const folder = folders.find(isOwnFolder);
  const flags = [...process.execArgv, process.env.NODE_OPTIONS ?? ""].join(" ").replace(PRELOAD, "").trim();
  const learning: { file: string; script: Script; runs: number; known: Buffer | undefined }[] = [];
  return {
    compile(path, source) {
      // V8 itself compares only the source's length, and does not check its data for damage.
      const key = [process.version, process.arch, crc32(flags), crc32(source)].join("-");
      const file = folder && join(folder, `${basename(path)}-${key}.cache`);
      const stored = file ? read(file) : undefined;
      const script = new Script(source.toString("latin1"), { filename: path, cachedData: stored?.code });
      const accepted = script.cachedDataRejected ? undefined : stored;
      const runs = accepted?.runs ?? 0;
      if (file && runs < LEARNING_RUNS) learning.push({ file, script, runs, known: accepted?.code });
      return script;
    },
    save() {
      if (!folder || learning.length === 0) return;
      try {
        for (const { file, script, runs, known } of learning.splice(0)) {
          const code = script.createCachedData();
          // In a long run V8 drops the code of functions that were not called for a while.
          write(file, known && known.length > code.length ? known : code, runs + 1);
        }
        removeOld(folder);
      } catch {
        // A full or read-only disk leaves the next runner to compile for itself.
      }
    },
  };
}

function isOwnFolder(folder: string): boolean {
  try {
    if (!fs.existsSync(folder)) {
      const { uid, mode } = fs.statSync(dirname(folder));
      // Made by `sudo` in a user's install, it would keep that user from removing or upgrading the package.
      if (uid !== process.getuid?.() && (mode & STICKY) === 0) return false;
      fs.mkdirSync(folder, { mode: 0o700, recursive: true });
    }
    const stats = fs.lstatSync(folder);
    return stats.isDirectory() && isOwn(stats);
  } catch {
    return false;
  }
}

function isOwn({ uid, mode }: fs.Stats): boolean {
  return uid === process.getuid?.() && (mode & 0o022) === 0;
}

function read(file: string): { code: Buffer; runs: number } | undefined {
  try {
    const fd = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
    try {
      // Asked of the open file, since the folder could have been swapped since it was checked.
      if (!isOwn(fs.fstatSync(fd))) return undefined;
      const bytes = fs.readFileSync(fd);
      if (bytes.readUInt32LE(0) !== checksum(file, bytes)) return undefined;
      return { code: bytes.subarray(HEADER_BYTES), runs: bytes.readUInt32LE(4) };
    } finally {
      fs.closeSync(fd);
    }
  } catch {
    return undefined;
  }
}

/** Of runners that race, the last to rename wins. Nothing is synced: the checksum finds what a power cut tore. */
function write(file: string, code: Buffer, runs: number): void {
  const bytes = Buffer.concat([Buffer.alloc(HEADER_BYTES), code]);
  bytes.writeUInt32LE(runs, 4);
  bytes.writeUInt32LE(checksum(file, bytes), 0);
  const draft = `${file}.${process.pid}.tmp`;
  try {
    fs.writeFileSync(draft, bytes, { flag: "wx", mode: 0o600 });
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

function checksum(file: string, bytes: Buffer): number {
  return crc32(bytes.subarray(4), crc32(basename(file)));
}

/** What other versions left. One that is still in use is made again. */
function removeOld(folder: string): void {
  for (const path of fs.readdirSync(folder).map((name) => join(folder, name))) {
    if (fs.lstatSync(path).mtimeMs < Date.now() - KEEP_MS) fs.rmSync(path, { force: true });
  }
}
