// What `setup` wrote in a checkout's `.git`, as Husky and pre-commit do. A reused checkout gets a new `.git`,
// and then these files. They are read before any agent has worked there, and kept in memory alone.
import fs from "node:fs";
import { join } from "node:path";
import { makeRoomWithin, removeTree, statWithin } from "./folders.js";
import { MADE } from "./own-repository.js";

/** These hold for any commit, which refs and objects do not. */
const SETTINGS = /^\.git\/(config$|(hooks|info)(\/|$))/;
const MAX_BYTES = 2 ** 20;

export type GitFile = { path: string } & ({ content: Buffer; mode: number } | { target: string });

/** Call it once setup has ended. Undefined if it wrote more than hooks and settings. It follows no link. */
export function gitFilesOfSetup(dir: string): GitFile[] | undefined {
  const made = statWithin(dir, MADE);
  if (!made) return undefined;
  const files: GitFile[] = [];
  let bytes = 0;
  const note = (path: string): boolean => {
    const place = join(dir, path);
    const stats = fs.lstatSync(place);
    if (stats.isDirectory()) return fs.readdirSync(place).every((name) => note(`${path}/${name}`));
    // Setup starts only once the file system's clock has moved on.
    if (stats.ctimeMs <= made.ctimeMs) return true;
    bytes += stats.size;
    if (!SETTINGS.test(path) || bytes > MAX_BYTES) return false;
    if (stats.isSymbolicLink()) files.push({ path, target: fs.readlinkSync(place) });
    else if (stats.isFile()) files.push({ path, content: fs.readFileSync(place), mode: stats.mode & 0o777 });
    else return false;
    return true;
  };
  return note(".git") ? files : undefined;
}

/** Call it on a `.git` that has just been made. */
export async function writeGitFiles(dir: string, files: GitFile[]): Promise<void> {
  for (const file of files) {
    const place = join(dir, file.path);
    if (!makeRoomWithin(dir, file.path)) throw new Error(`Something is in the way of ${place}`);
    await removeTree(place);
    if ("target" in file) fs.symlinkSync(file.target, place);
    else fs.writeFileSync(place, file.content, { flag: "wx", mode: file.mode });
  }
}
