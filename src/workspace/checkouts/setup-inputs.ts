// Which of a commit's files `setup` depends on, so that it runs again when one of them changes, and only then. A build reads
// the sources and an install only its manifests. The file system tells which it was: the first read of a file sets its atime.
import fs from "node:fs";
import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { toBytes } from "../git.js";
import { clockOf } from "./clean-state.js";
import { noteOf } from "./record.js";
import type { Repository } from "./repository.js";
import type { Listing } from "./submodules.js";
import { type Difference, isWithin } from "./trees.js";

/** Files that name dependencies, or say how they are installed. */
export const MANIFEST =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|bun\.lockb|deno\.jsonc?|[^/]+\.(lock|csproj|gemspec)|requirements[^/]*\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|Pipfile|environment\.ya?ml|go\.(mod|sum|work)|Cargo\.toml|Gemfile|composer\.json|pom\.xml|build\.gradle(\.kts)?|mix\.exs|pubspec\.yaml|Package\.(swift|resolved)|\.gitmodules)$/;
/** What else installers look for. These count even if they were not there to be read. */
const INSTALLERS_READ =
  /(^|\/)(\.(npm|yarn|nvm)rc[^/]*|\.pnpmfile\.\w+|(bunfig|uv|poetry)\.toml|\.[\w-]+-versions?|[^/]+\.(patch|prisma|gyp))$/;
/** A command that is known to go by manifests, and to leave nothing elsewhere but downloads. */
const PLAIN_INSTALL = /^(cd [./]+|(npm ci|(npm|pnpm|yarn|bun) install|go mod download|cargo fetch)( --[\w-]+)*)$/;
const SCRIPT = /(?:^|[\s;&|(])(?:(?:sh|bash|node|python3?) +(?:\.\/)?|\.\/)([\w./-]+)/g;
/** Git reads one of these to learn a checkout's commit or its files, and neither to read or change a setting. */
const COMMIT_FILES = [".git/refs/heads/task", ".git/index"];
/** Variables that differ from task to task. */
const OF_ONE_TASK = /POLPO_(TASK_ID|PORT)/;
const MAX_SCRIPT = 2 ** 18;
/** Linux's file times advance every 10 ms at most. A clock that is slower than this is of no use. */
const MAX_TICK_MS = 30;

/** The files that setup read, and the folders that it listed. */
export interface Reads {
  files: Set<string>;
  folders: Set<string>;
  /** Whether it asked git about the commit, as for a version number. Git hides which files that involves. */
  hasAskedGit: boolean;
}

export interface SetupInputs {
  command: string;
  /** Undefined on a file system that keeps no atime. */
  reads?: Reads;
  /** Whether it left more than installed packages, as a build does. */
  hasBuilt: boolean;
  /** If it left nothing in the checkout, what it made is elsewhere, and may have been changed since. */
  hasLeftAny: boolean;
}

/** Runs setup in a checkout whose files nothing has read yet. */
export async function watchReads<T>(
  repo: Repository,
  dir: string,
  listing: Listing,
  run: () => Promise<T>,
): Promise<{ result: T; reads?: Reads }> {
  const start = await nextTick(repo, dir);
  const result = await run();
  const probe = noteOf(repo, dir, "clock");
  fs.readFileSync(probe);
  if (start === undefined || fs.statSync(probe).atimeMs < start) return { result };
  const wasRead = (path: string) => {
    const stats = lstatOrNothing(placeOf(dir, path));
    return !stats || stats.atimeMs >= start || stats.atimeMs > stats.ctimeMs;
  };
  const paths = [...listing.keys()];
  const folders = new Set(paths.map(posix.dirname));
  for (const folder of folders) folders.add(posix.dirname(folder));
  const [files, listed] = [new Set(paths.filter(wasRead)), new Set([...folders].filter(wasRead))];
  return { result, reads: { files, folders: listed, hasAskedGit: COMMIT_FILES.some(wasRead) } };
}

/** Whether what setup made in `dir` may be for one task or commit alone, or too little is known of it to tell. */
export function isForOneTask(dir: string, { command, reads, hasLeftAny }: SetupInputs): boolean {
  const isPlain = command.split("&&").every((part) => PLAIN_INSTALL.test(part.replace(/[()]/g, "").trim()));
  if (reads?.hasAskedGit || !(isPlain || (reads && hasLeftAny))) return true;
  const scripts = [...(reads?.files ?? [])].map((path) => placeOf(dir, path));
  const isScript = (place: Buffer) => {
    const stats = lstatOrNothing(place);
    return stats?.isFile() && stats.size <= MAX_SCRIPT;
  };
  return (
    OF_ONE_TASK.test(command) ||
    scripts.some((place) => isScript(place) && OF_ONE_TASK.test(fs.readFileSync(place, "latin1")))
  );
}

/** Whether setup might make something else after these changes. It ran in the project's folder, which is at `prefix`. */
export function outdates({ command, reads, hasBuilt }: SetupInputs, changes: Difference[], prefix: string): boolean {
  const fromTop = (path: string) => toBytes(posix.join(prefix, path));
  const words = command.split(/[\s;&|<>()'"=]+/).map((word) => word.replace(/^\.\/|\/?\*.*$|\/$/g, ""));
  // The command may change its folder to the top first.
  const named = new Set(words.filter((word) => /[^./]/.test(word)).flatMap((word) => [fromTop(word), toBytes(word)]));
  // An installer lists folders as it looks for manifests. It is after more only where it also read another file.
  const sources = [...(reads?.files ?? [])].filter((path) => !MANIFEST.test(path) && !INSTALLERS_READ.test(path));
  const searched = new Set(sources.map(posix.dirname));
  // Setup's own script says nothing of the files around it.
  const scripts = [...command.matchAll(SCRIPT)].map(([, path = ""]) => fromTop(path));
  const near = new Set(sources.filter((path) => !scripts.includes(path)).map(posix.dirname));
  if (hasBuilt && near.size > 0) near.add(".").add(fromTop("."));
  return changes.some(([path, is, was]) => {
    if (MANIFEST.test(path) || INSTALLERS_READ.test(path) || isWithin(named, path)) return true;
    if (!reads) return hasBuilt;
    if (reads.files.has(path)) return true;
    if (is && was) return false;
    // Looking for a file by its name leaves no trace, as with a build's settings or an import.
    if (near.has(posix.dirname(path)) || path.endsWith("/__init__.py")) return true;
    return isWithinListed(path, reads, hasBuilt ? reads.folders : searched);
  });
}

/** A file that comes or goes changes the listing of its folder, or of one above it if its own comes or goes too. */
function isWithinListed(path: string, reads: Reads, counted: Set<string>): boolean {
  const folder = posix.dirname(path);
  if (reads.folders.has(folder)) return counted.has(folder);
  return folder !== "." && isWithinListed(folder, reads, counted);
}

/** Waits until the file system's clock has moved on, and resolves with its time. */
export async function nextTick(repo: Repository, dir: string): Promise<number | undefined> {
  const before = clockOf(repo, dir);
  for (let waited = 0; waited < MAX_TICK_MS; waited++) {
    const now = clockOf(repo, dir);
    if (now > before) return now;
    await sleep(1);
  }
  return undefined;
}

function placeOf(dir: string, path: string): Buffer {
  return Buffer.from(`${toBytes(dir)}/${path}`, "latin1");
}

/** Setup may have deleted the file, or put one in place of its folder. */
function lstatOrNothing(place: Buffer): fs.Stats | undefined {
  try {
    return fs.lstatSync(place);
  } catch {
    return undefined;
  }
}
