// A submodule is filled from the user's clone of it, and a change in one becomes a commit in that clone.
// A listing holds a submodule's entry and, below its path, its files.
import { existsSync } from "node:fs";
import { readFile, realpath } from "node:fs/promises";
import { join, resolve } from "node:path";
import { PolpoError } from "../../lib/errors.js";
import { toText } from "../git.js";
import { commitTree } from "./commits.js";
import { statWithin } from "./folders.js";
import { readRefs, setRef } from "./refs.js";
import { type Repository, repositoryInfo, undefinedIfUnusable } from "./repository.js";

/** Each file's "<mode> <object>", by its path. It includes the files of submodules that the user has cloned. */
export type Listing = Map<string, string>;

/** In a clone, these refs hold the commits that tasks made. */
export const SUBMODULE_REFS = "refs/polpo/submodule/";

export interface Submodule {
  path: string;
  commit: string;
  /** From its own top. */
  files: Listing;
}

export function isSubmodule(entry = ""): boolean {
  return entry.startsWith("160000");
}

export function objectOf(entry = ""): string {
  return entry.slice(entry.indexOf(" ") + 1);
}

/** The entries that are submodules, nested ones too. */
export function submodulesIn(listing: Listing): [path: string, entry: string][] {
  const links: [string, string][] = [];
  listing.forEach((entry, path) => {
    if (isSubmodule(entry)) links.push([path, entry]);
  });
  return links;
}

/** The repository's own entries, and its submodules. Nested ones are among the files of those. */
export function split(listing: Listing): { own: Listing; submodules: Submodule[] } {
  const links = submodulesIn(listing);
  if (links.length === 0) return { own: listing, submodules: [] };
  const outer = links.filter(([path]) => !links.some(([other]) => path.startsWith(`${other}/`)));
  const submodules = outer.map(([path, entry]): Submodule => ({ path, commit: objectOf(entry), files: new Map() }));
  const own: Listing = new Map();
  for (const [path, entry] of listing) {
    const holder = submodules.find((submodule) => path.startsWith(`${submodule.path}/`));
    if (holder) holder.files.set(path.slice(holder.path.length + 1), entry);
    else own.set(path, entry);
  }
  return { own, submodules };
}

/** The user's clone of the submodule at `path`, if they have one and it has `commit`. */
export async function cloneOf(repo: Repository, path: string, commit?: string): Promise<Repository | undefined> {
  const top = join(repo.top, toText(path));
  if (!existsSync(join(top, ".git"))) return undefined;
  const { root, dir, paths, env, dirOf, isCache, scratch, markers } = repo;
  const layout = repo.clones.get(path) ?? { root, dir, top, prefix: "", paths, env, dirOf, isCache };
  repo.clones.set(path, layout);
  const info = await repositoryInfo(layout).catch(undefinedIfUnusable);
  if (!info) return undefined;
  const clone = { ...info, scratch, markers, git: info.git.with({ env: markers }) };
  return commit === undefined || (await hasCommit(clone, commit)) ? clone : undefined;
}

/** The repository that has the object of this file of `listing`. */
export async function holderOf(repo: Repository, listing: Listing, path: string): Promise<Repository> {
  let [holder, start] = [repo, 0];
  for (let end = path.indexOf("/"); end > 0; end = path.indexOf("/", end + 1)) {
    if (!isSubmodule(listing.get(path.slice(0, end)))) continue;
    [holder, start] = [(await cloneOf(holder, path.slice(start, end))) ?? holder, end + 1];
  }
  return holder;
}

export async function hasCommit({ git, present }: Repository, commit: string): Promise<boolean> {
  if (present.has(commit)) return true;
  const found = await git(["rev-parse", "--quiet", "--verify", `${commit}^{commit}`], { allowExitOne: true });
  if (found) present.add(commit);
  return found !== "";
}

/** The same tree on the same parent stays the same commit. */
export async function commitIn(clone: Repository, parent: string, tree: string, message: string): Promise<string> {
  const ref = `${SUBMODULE_REFS}${parent}-${tree}`;
  const known = (await readRefs(clone, ref)).get(ref);
  if (known) return known;
  const commit = await commitTree(clone, tree, [parent], `${message}\n`);
  return (await setRef(clone, ref, commit, "")) ? commit : commitIn(clone, parent, tree, message);
}

/** The git folder of the submodule in `dir`, unless it has none or that lies outside `checkout`. */
export async function gitDirOf(dir: string, checkout: string): Promise<string | undefined> {
  const stats = statWithin(dir, ".git");
  if (stats?.isDirectory()) return join(dir, ".git");
  if (!stats?.isFile() || stats.size > 4096) return undefined;
  const link = /^gitdir: (.+)/.exec(await readFile(join(dir, ".git"), "utf8"))?.[1] ?? "/";
  const gitDir = await realpath(resolve(dir, link.trim())).catch(() => "");
  return gitDir.startsWith(`${await realpath(checkout)}/`) ? gitDir : undefined;
}

/** Lets git read the objects of an agent's repository, and nothing else of it. */
export function borrowing(gitDir: string): Record<string, string> {
  return { GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${join(gitDir, "objects").replace(/["\\]/g, "\\$&")}"` };
}

/** Copies a commit that the agent made or fetched into the clone, which checks each object. False if it cannot be read. */
export async function importCommit(clone: Repository, gitDir: string, commit: string): Promise<boolean> {
  if (await hasCommit(clone, commit)) return true;
  const known = (await clone.git(["rev-parse", "--all", "HEAD"])).replace(/^/gm, "^");
  const pack = await clone.git
    .run(["pack-objects", "--quiet", "--revs", "--stdout"], { input: `${commit}\n${known}\n`, env: borrowing(gitDir) })
    .catch(() => undefined);
  if (!pack) return false;
  await clone.git(["index-pack", "--stdin"], { input: pack.output });
  return (await hasCommit(clone, commit)) && setRef(clone, SUBMODULE_REFS + commit, commit);
}

export function cannotKeep({ isCache, top }: Repository, path: string): PolpoError {
  const name = toText(path);
  const why = isCache
    ? "which cannot travel from a worker. Undo that, or run the task without workers"
    : `and your clone of it is missing or out of date. Run \`git submodule update --init\` in ${top}, then retry`;
  return new PolpoError("invalid_config", `The task changed files in the submodule ${name}, ${why}.`);
}
