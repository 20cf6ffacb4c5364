// The copy in which a task's checks run on other versions of its files. It lies beside the checkout and goes with it, so
// that each version costs only the files in which it differs from the last.
import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { type CleanState, noteClean, restoreClean } from "./clean-state.js";
import { treeOf } from "./commits.js";
import { removeTree } from "./folders.js";
import type { Repository } from "./repository.js";
import { type Listing, submodulesIn } from "./submodules.js";
import { differencesBetween, listingOf } from "./trees.js";
import { fill, giveRepository } from "./write-files.js";

/** By the folders of their checkouts. */
const copies = new Map<string, CleanState>();

/** Resolves with a folder that holds `commit` and nothing else. If it `isFresh`, every file is newly written. */
export async function copyAt(
  project: Repository,
  checkout: string,
  commit: string,
  { isFresh }: { isFresh: boolean },
): Promise<string> {
  // With that root, the notes on the copy lie beside it, and go with it.
  const repo = { ...project, root: `${checkout}.copy`, clones: new Map() };
  const dir = join(repo.root, basename(checkout));
  const [tree, listing] = [await treeOf(repo, commit), await listingOf(repo, commit)];
  const isPlain = !isFresh && !repo.isSparse && submodulesIn(listing).length === 0;
  const last = isPlain ? copies.get(checkout) : undefined;
  for (const other of copies.keys()) if (other === checkout || !existsSync(other)) copies.delete(other);
  const restored = last && (await restore(repo, dir, last, tree, listing).catch(() => undefined));
  if (restored) {
    await giveRepository(repo, restored.git, commit, { isSparse: false, hasAdded: false });
    copies.set(checkout, restored.clean);
  } else {
    await removeTree(repo.root);
    await mkdir(dir, { recursive: true });
    const git = await fill(repo, dir, commit);
    if (isPlain) copies.set(checkout, await noteClean(repo, git, tree));
  }
  await mkdir(join(dir, repo.prefix), { recursive: true });
  return dir;
}

async function restore(repo: Repository, dir: string, last: CleanState, tree: string, listing: Listing) {
  const changes = differencesBetween(await listingOf(repo, last.tree), listing);
  return changes.some(([path]) => path.endsWith(".gitattributes")) ? undefined : restoreClean(repo, dir, last, tree);
}
