// Lists commits and makes trees. Paths here are from the repository's top, with a character for each byte.
import { asInput, type Git, toText } from "../git.js";
import { rememberTree, treeOf } from "./commits.js";
import { gitIn, type Repository } from "./repository.js";
import { cannotKeep, cloneOf, commitIn, type Listing, objectOf, split, submodulesIn } from "./submodules.js";

/** A file whose entry is `seen` in one listing, where another has `meant`. "" stands for no file. */
export type Difference = [path: string, seen: string, meant: string];

const CACHED_LISTINGS = 6;
const NAMED_FILES = 3;

/** The trees of the listings that were made from one, which therefore need not be written again. */
const written = new WeakMap<Listing, string>();

/** How listings differ from the trees that they were derived from. */
const derived = new WeakMap<Listing, { from: string; differences: Difference[] }>();

/** Takes the id of a commit or a tree, never a ref. The result is shared, so leave it as it is. */
export async function listingOf(repo: Repository, commit: string): Promise<Listing> {
  const own = await ownListingOf(repo, commit);
  let listing = own;
  for (const [path, entry] of submodulesIn(own)) {
    const clone = await cloneOf(repo, path, objectOf(entry));
    if (!clone) continue;
    if (listing === own) listing = new Map(own);
    for (const [name, inner] of await listingOf(clone, objectOf(entry))) listing.set(`${path}/${name}`, inner);
  }
  return listing;
}

/** Without the files of submodules. */
export async function ownListingOf(repo: Repository, commit: string): Promise<Listing> {
  const tree = await treeOf(repo, commit);
  const list = async () => parseEntries(await repo.git.entries(["ls-tree", "-r", "-z", "--full-tree", tree]), 2);
  return remember(repo, tree, repo.listings.get(tree) ?? (await list()));
}

/** The same for a `tree` that differs little from the commit `like`, so that git need not list all of it. */
export async function ownListingLike(repo: Repository, tree: string, like: string): Promise<Listing> {
  rememberTree(repo, tree, tree);
  if (repo.listings.has(tree)) return ownListingOf(repo, tree);
  const [from, was] = [await treeOf(repo, like), await ownListingOf(repo, like)];
  const listing = new Map(was);
  const differences: Difference[] = [];
  const flags = ["-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];
  const entries = await repo.git.entries(["diff-tree", ...flags, like, tree, "--"]);
  for (let at = 0; at < entries.length; at += 2) {
    const [[, mode, , object], path = ""] = [(entries[at] ?? "").split(" "), entries[at + 1]];
    if (mode === "000000") listing.delete(path);
    else listing.set(path, `${mode} ${object}`);
    differences.push([path, listing.get(path) ?? "", was.get(path) ?? ""]);
  }
  derived.set(listing, { from, differences });
  return remember(repo, tree, listing);
}

function remember({ listings }: Repository, tree: string, listing: Listing): Listing {
  listings.delete(tree);
  listings.set(tree, listing);
  for (const oldest of [...listings.keys()].slice(0, -CACHED_LISTINGS)) listings.delete(oldest);
  written.set(listing, tree);
  return listing;
}

/** A submodule whose files differ from its commit gets a new commit. Throws if there is no clone to hold that. */
export async function writeTree(repo: Repository, listing: Listing): Promise<string> {
  const known = written.get(listing);
  if (known) return known;
  const { own, submodules } = split(listing);
  for (const { path, commit, files } of submodules) {
    const clone = await cloneOf(repo, path, commit);
    const changed = differencesBetween(clone ? await listingOf(clone, commit) : new Map(), files);
    if (changed.length === 0) continue;
    if (!clone || repo.isCache) throw cannotKeep(repo, path);
    const names = changed.slice(0, NAMED_FILES).map(([name]) => toText(name));
    const message = `Change ${names.join(", ")}${changed.length > NAMED_FILES ? " and others" : ""}`;
    own.set(path, `160000 ${await commitIn(clone, commit, await writeTree(clone, files), message)}`);
  }
  return writeOwnTree(repo, own);
}

/** For a listing without submodules' files. A partial clone need not have the objects. */
export async function writeOwnTree(repo: Repository, own: Listing): Promise<string> {
  const git = gitIn(repo, repo.scratch);
  await addEntries(git, own);
  const tree = await git(["write-tree", "--missing-ok"]);
  rememberTree(repo, tree, tree);
  return tree;
}

export function differencesBetween(meant: Listing, seen: Listing): Difference[] {
  if (meant === seen) return [];
  const known = derived.get(seen);
  if (known && known.from === written.get(meant)) return [...known.differences];
  const differences: Difference[] = [];
  for (const [path, entry] of meant)
    if (seen.get(path) !== entry) differences.push([path, seen.get(path) ?? "", entry]);
  for (const [path, entry] of seen) if (!meant.has(path)) differences.push([path, entry, ""]);
  return differences;
}

/** What `revert` takes to make these differences rather than undo them. */
export function inverse(differences: Difference[]): Difference[] {
  return differences.map(([path, seen, meant]) => [path, meant, seen]);
}

/** Undoes each of these differences, unless its file has changed again since. */
export function revert(listing: Listing, differences: Difference[]): Listing {
  if (differences.length === 0) return listing;
  const result = new Map(listing);
  for (const [path, seen, meant] of differences) {
    if ((listing.get(path) ?? "") !== seen) continue;
    if (meant) result.set(path, meant);
    else result.delete(path);
  }
  return result;
}

export async function update(git: Git, flags: string[], paths: string[]): Promise<void> {
  if (paths.length > 0) await git(["update-index", ...flags, "-z", "--stdin"], { input: asInput(paths) });
}

export async function addEntries(git: Git, listing: Listing): Promise<void> {
  const input = asInput([...listing].map(([path, entry]) => `${entry}\t${path}`));
  await git(["update-index", "-z", "--index-info"], { input });
}

export function isWithin(paths: Set<string>, path: string): boolean {
  for (let end = path.length; end > 0; end = path.lastIndexOf("/", end - 1)) {
    if (paths.has(path.slice(0, end))) return true;
  }
  return false;
}

export function parseEntries(entries: string[], objectField: number): Listing {
  return new Map(
    entries.map((entry) => {
      const tab = entry.indexOf("\t");
      const fields = entry.slice(0, tab).split(" ");
      return [entry.slice(tab + 1), `${fields[0]} ${fields[objectField]}`];
    }),
  );
}
