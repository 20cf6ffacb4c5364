// Reads and moves refs. Locks that a killed git left are cleared for refs in files, git's default, but not in a reftable.
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { syncDir } from "../../stores/durable.js";
import type { Git } from "../git.js";
import { readText } from "../read-text.js";
import { readRefFiles } from "./ref-files.js";

/** Git holds a ref's lock for milliseconds. */
const STALE_MS = 3000;
const POLL_MS = 50;
const DELETING = "deleting";

interface RefStore {
  git: Git;
  commonDir: string;
  scratch: string;
}

/** The refs in these folders, or of these names, with what each points at. */
export async function readRefs(
  { git, commonDir }: Omit<RefStore, "scratch">,
  ...prefixes: string[]
): Promise<Map<string, string>> {
  const read = readRefFiles(commonDir, prefixes);
  if (read) return read;
  const lines = await git(["for-each-ref", "--format=%(refname) %(objectname)", ...prefixes]);
  return new Map(lines ? lines.split("\n").map((line) => line.split(" ") as [string, string]) : []);
}

/** Durable once it resolves. Given `expected` ("" for no such ref), it is false if the ref points elsewhere. */
export async function setRef(repo: RefStore, ref: string, commit: string, expected?: string): Promise<boolean> {
  await waitForLock(repo, ref);
  let wasKilled = false;
  const afterKill = async () => {
    wasKilled = true;
    // A lock that holds our commit is ours. An empty one may be anybody's.
    const lock = join(repo.commonDir, `${ref}.lock`);
    if ((await readText(lock, 100))?.trim() === commit) rmSync(lock, { force: true });
    await waitForLock(repo, ref);
  };
  try {
    const values = expected === undefined ? [commit] : [commit, expected];
    await repo.git(["update-ref", "--no-deref", "-m", "polpo", ref, ...values], { afterKill });
  } catch (error) {
    const found = (await readRefs(repo, ref)).get(ref) ?? "";
    if (expected === undefined || found === expected) throw error;
    // The git that was killed may have moved it already.
    if (!wasKilled || found !== commit) return false;
  }
  // Git syncs no folder and, before 2.36, no ref. The user's `git gc` may pack the ref away at any moment.
  const file = join(repo.commonDir, ref);
  for (const path of [file, dirname(file), dirname(dirname(file))]) {
    try {
      syncDir(path);
    } catch (error) {
      if (existsSync(path)) throw error;
    }
  }
  return true;
}

export async function deleteRefs(repo: RefStore, refs: string[]): Promise<void> {
  if (refs.length === 0) return;
  const begin = async () => {
    releaseDeletion(repo.commonDir, repo.scratch);
    for (const ref of refs) await waitForLock(repo, ref);
    writeFileSync(join(repo.scratch, DELETING), refs.join("\n"));
  };
  await begin();
  try {
    const input = refs.map((ref) => `delete ${ref}\n`).join("");
    await repo.git(["update-ref", "--stdin"], { input, afterKill: begin });
  } finally {
    rmSync(join(repo.scratch, DELETING));
  }
}

/** A deletion locks its refs and all packed refs, the user's too. Such a lock is ours only if it dates from a deletion that was cut off. */
export function releaseDeletion(commonDir: string, scratch: string): void {
  const note = join(scratch, DELETING);
  if (!existsSync(note)) return;
  for (const name of [...readFileSync(note, "utf8").split("\n"), "packed-refs"]) {
    const age = changedAt(join(commonDir, `${name}.lock`)) - changedAt(note);
    if (!(age >= 0 && age < STALE_MS)) continue;
    if (name === "packed-refs") rmSync(join(commonDir, "packed-refs.new"), { force: true });
    rmSync(join(commonDir, `${name}.lock`), { force: true });
  }
}

export async function isAncestor({ git }: RefStore, commit: string, of: string): Promise<boolean> {
  if (commit === of) return true;
  if (!(await git(["rev-parse", "--quiet", "--verify", `${commit}^{commit}`], { allowExitOne: true }))) return false;
  return !(await git.run(["merge-base", "--is-ancestor", commit, of], { allowExitOne: true })).exitedWithOne;
}

async function waitForLock({ commonDir }: RefStore, ref: string): Promise<void> {
  const lock = join(commonDir, `${ref}.lock`);
  while (existsSync(lock)) {
    if (Math.abs(Date.now() - changedAt(lock)) > STALE_MS) rmSync(lock, { force: true });
    else await sleep(POLL_MS);
  }
}

/** NaN for a missing file. */
function changedAt(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Number.NaN;
}
