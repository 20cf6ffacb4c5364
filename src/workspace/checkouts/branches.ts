// Target branches in the project's repository. A target claims its branch with the ref `lines/<id>/<serial>/<branch>`, which
// is written before the branch and follows its tip. So a branch that a kill left unmade, or that the user deleted, comes back.
// One that follows HEAD also does so when the user has deleted it. `former/` keeps the old tip.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { TargetBranch } from "../../domain/ports/checkouts.js";
import { PolpoError, undefinedIfMissing } from "../../lib/errors.js";
import { readText } from "../read-text.js";
import { landedBetween } from "./commits.js";
import { containsWork } from "./containment.js";
import type { Branch, Tip } from "./landing.js";
import { nameOf } from "./layout.js";
import { deleteRefs, isAncestor, readRefs, setRef } from "./refs.js";
import { headOf, type Repository } from "./repository.js";

export const HEADS = "refs/heads/";
const CLAIM = /^refs\/polpo\/\w+\/lines\/[^/]+\/(\d+)\/(.+)$/;
/** In characters, of up to four bytes each: the name of a ref's lock file must fit in 255. */
const LONGEST_NAME = 60;

interface ClaimedTip extends Tip {
  claim: string;
}

export function localBranch(repo: Repository, target: TargetBranch): Branch<ClaimedTip> {
  return {
    repo,
    followsHead: target.followsHead,
    sync: target.sync,
    tip: () => tipOf(repo, target),
    keepFormer: (from, head) => keepFormer(repo, target, from, head),
    async advance(from, commit) {
      // A branch that the user has checked out stays where it is, and the target takes a new one.
      if (await isCheckedOut(repo, HEADS + from.branch)) return claim(repo, target, commit);
      if (!(await setRef(repo, HEADS + from.branch, commit, from.commit))) return undefined;
      await setRef(repo, from.claim, commit);
      return { ...from, commit };
    },
  };
}

/** Where the target's branch was last seen. Undefined if it has none yet. */
export async function lastClaimed(repo: Repository, target: TargetBranch): Promise<string | undefined> {
  return (await claimsOf(repo, target)).at(-1)?.commit;
}

async function tipOf(repo: Repository, target: TargetBranch): Promise<ClaimedTip> {
  const last = (await claimsOf(repo, target)).at(-1);
  if (!last) return claim(repo, target, await headOf(repo));
  const ref = HEADS + last.branch;
  const commit = (await readRefs(repo, ref)).get(ref);
  if (commit) {
    if (commit === last.commit) return last;
    if (target.followsHead) await keepFormer(repo, target, last, commit);
    else await requireLandedWork(repo, last, commit);
    await setRef(repo, last.claim, commit);
    return { ...last, commit };
  }
  const branches = [...(await readRefs(repo, HEADS)).keys()].map((name) => name.slice(HEADS.length));
  const making = makingRef(repo, target);
  const follows = target.followsHead && (await readRefs(repo, making)).get(making) !== last.commit;
  const start = follows ? await headOf(repo) : last.commit;
  if (follows) await keepFormer(repo, target, last, start);
  if (branches.some((name) => clash(name, last.branch)) || !(await setRef(repo, ref, start, "")))
    return claim(repo, target, start);
  if (follows) await setRef(repo, last.claim, start);
  else if (target.followsHead) await deleteRefs(repo, [making]);
  return { ...last, commit: start };
}

/** The user may add to a mission's branch, and rebase, amend or squash it. But the mission must not end without a task's work. */
async function requireLandedWork(repo: Repository, { branch, commit: was }: Tip, is: string): Promise<void> {
  const [before, after] = await Promise.all([landedBetween(repo, is, was), landedBetween(repo, was, is)]);
  const dropped = before.filter((taskId) => !after.includes(taskId));
  if (dropped.length === 0 || (await containsWork(repo, is, was))) return;
  const commit = was.slice(0, 12);
  const message = `The branch ${branch} was moved, and lacks commit ${commit} with the work of ${dropped.join(", ")}. Bring that back with \`git merge ${commit}\` on the branch, or give it up with \`git merge -s ours ${commit}\`. Then retry.`;
  throw new PolpoError("invalid_config", message);
}

async function claim(repo: Repository, target: TargetBranch, commit: string): Promise<ClaimedTip> {
  const refs = [...(await readRefs(repo, HEADS, "refs/polpo/")).keys()];
  const taken = refs.flatMap((ref) => (ref.startsWith(HEADS) ? ref.slice(HEADS.length) : (CLAIM.exec(ref)?.[2] ?? [])));
  const branch = freeBranch(target, taken);
  const serial = ((await claimsOf(repo, target)).at(-1)?.serial ?? 0) + 1;
  const tip = { branch, commit, claim: `${repo.namespace}/lines/${nameOf(target.id)}/${serial}/${branch}` };
  if (target.followsHead) await setRef(repo, makingRef(repo, target), commit);
  await setRef(repo, tip.claim, commit);
  if (!(await setRef(repo, HEADS + branch, commit, ""))) return claim(repo, target, commit);
  if (target.followsHead) await deleteRefs(repo, [makingRef(repo, target)]);
  return tip;
}

/** A name for the target's branch that clashes with none of these. */
export function freeBranch(target: TargetBranch, taken: string[]): string {
  // A branch named `polpo` rules out all below it, and where case is ignored `Polpo/x` would lend its spelling.
  const folder = numbered("polpo", (name) =>
    taken.some((other) => fold(other) === name || (fold(other).startsWith(`${name}/`) && !other.startsWith(name))),
  );
  return numbered(`${folder}/${slugOf(target.name)}`, (name) => taken.some((other) => clash(other, name)));
}

/** Tells a branch that a kill left unmade from one that the user deleted. */
function makingRef({ namespace }: Repository, target: TargetBranch): string {
  return `${namespace}/making/${nameOf(target.id)}`;
}

async function keepFormer(repo: Repository, target: TargetBranch, { commit }: Tip, head: string): Promise<void> {
  if (await isAncestor(repo, commit, head)) return;
  await setRef(repo, `${repo.namespace}/former/${nameOf(target.id)}/${commit}`, commit);
}

export async function claimsOf(repo: Repository, target: TargetBranch): Promise<(ClaimedTip & { serial: number })[]> {
  const refs = await readRefs(repo, `${repo.namespace}/lines/${nameOf(target.id)}/`);
  const claims = [...refs].flatMap(([claim, commit]) => {
    const [, serial, branch] = CLAIM.exec(claim) ?? [];
    return branch ? { claim, commit, branch, serial: Number(serial) } : [];
  });
  return claims.sort((a, b) => a.serial - b.serial);
}

/** In any worktree, also one whose HEAD is detached for a rebase or a bisection of the branch. */
export async function isCheckedOut({ git, commonDir, config }: Repository, ref: string): Promise<boolean> {
  // A reftable keeps HEAD in no file of its own.
  if (
    config.has("extensions.refstorage") &&
    (await git(["worktree", "list", "--porcelain"])).split("\n").includes(`branch ${ref}`)
  )
    return true;
  const linked = (await readdir(join(commonDir, "worktrees")).catch(undefinedIfMissing)) ?? [];
  for (const dir of [commonDir, ...linked.map((name) => join(commonDir, "worktrees", name))]) {
    for (const file of ["HEAD", "rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"]) {
      const name = (await readText(join(dir, file), 1000))?.trim().replace(/^ref: /, "");
      if (name === ref || HEADS + name === ref) return true;
    }
  }
  return false;
}

/** Also needs no quoting in a shell. */
function slugOf(name: string): string {
  const plain = name
    .normalize("NFC")
    .replace(/[^\p{L}\p{M}\p{N}_.]+/gu, "-")
    .replace(/\.{2,}/g, ".")
    .replace(/^[-.]+/, "");
  const short = [...plain].slice(0, LONGEST_NAME).join("");
  return short.replace(/[-.]+$/, "").replace(/\.(lock)$/i, "-$1") || "mission";
}

function numbered(name: string, isTaken: (name: string) => boolean): string {
  for (let number = 1; ; number++) {
    const candidate = number === 1 ? name : `${name}-${number}`;
    if (!isTaken(candidate)) return candidate;
  }
}

function clash(one: string, other: string): boolean {
  const [a, b] = [`${fold(one)}/`, `${fold(other)}/`];
  return a.startsWith(b) || b.startsWith(a);
}

function fold(name: string): string {
  return name.normalize("NFC").toLowerCase();
}
