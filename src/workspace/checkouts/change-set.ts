import { posix } from "node:path";
import type { ChangeSet, FileChange } from "../../domain/review/work.js";
import { decodeUnlessBinary } from "../../lib/encoding.js";
import { toBytes, toText } from "../git.js";
import { projectPath, type Repository } from "./repository.js";
import { cloneOf, holderOf, isSubmodule, type Listing, objectOf, split } from "./submodules.js";
import { differencesBetween, listingOf } from "./trees.js";

const MAX_TEXT = 2 ** 22;
/** Folders of installed packages that hardly anyone commits. A virtual environment may have any name. */
const INSTALLED = /^(.*?(?:^|\/)(?:node_modules|bower_components|__pypackages__|\.tox))\/|^(.+)\/pyvenv\.cfg$/;

/** A renamed file is one deleted and one created. The texts stay readable after the call that made this has ended. */
export async function changeSetOf(repo: Repository, base: string, work: string): Promise<ChangeSet> {
  const [before, after] = await Promise.all([listingOf(repo, base), listingOf(repo, work)]);
  const differences = differencesBetween(before, after);
  const changes = differences
    // Where its files show what changed, a submodule is not listed itself.
    .filter(([path, is]) => !isSubmodule(is) || !differences.some(([other]) => other.startsWith(`${path}/`)))
    .map(
      ([path, is, was]): FileChange => ({
        path: projectPath(repo, path),
        kind: is ? (was ? "edited" : "created") : "deleted",
        digest: is,
      }),
    )
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  // A name need not be UTF-8, so those of the change are not made again from their text.
  const names = new Map(differences.map(([name]) => [projectPath(repo, name), name]));
  const reader = (listing: Listing) => async (path: string) => {
    const name = names.get(path) ?? toBytes(posix.join(repo.prefix, path));
    if (!listing.has(name) || isSubmodule(listing.get(name))) return undefined;
    const { git } = await holderOf(repo, listing, name);
    const { output } = await git.run(["cat-file", "blob", objectOf(listing.get(name))], { limit: MAX_TEXT });
    return output.length > MAX_TEXT ? undefined : decodeUnlessBinary(output);
  };
  const folders = new Set(differences.flatMap(([path, , was]) => (was ? [] : (installedFolder(path) ?? []))));
  const isNew = (folder: string) => ![...before.keys()].some((path) => path.startsWith(`${folder}/`));
  const installed = [...folders].filter(isNew).map((folder) => projectPath(repo, folder));
  return { changes, installed, before: reader(before), after: reader(after) };
}

function installedFolder(path: string): string | undefined {
  const match = INSTALLED.exec(path);
  return match?.[1] ?? match?.[2];
}

/** At most `limit` characters, cut between lines, so that a secret is whole for whoever redacts it. */
export async function patchOf(
  repo: Repository,
  from: string,
  to: string,
  limit: number,
): Promise<{ patch: string; truncated: boolean }> {
  const patch = await wholePatch(repo, from, to, limit * 3);
  if (patch.length <= limit) return { patch, truncated: false };
  return { patch: patch.slice(0, patch.slice(0, limit).lastIndexOf("\n") + 1), truncated: true };
}

/** With what changed within submodules. */
async function wholePatch(repo: Repository, from: string, to: string, limit: number, prefix = ""): Promise<string> {
  const flags = [
    "--patch",
    "--find-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--ignore-submodules=none",
  ];
  const prefixes = [`--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`];
  let patch = (await repo.git.run(["diff-tree", ...flags, ...prefixes, from, to, "--"], { limit })).output.toString();
  if (!/^\+Subproject commit /m.test(patch)) return patch;
  const before = await listingOf(repo, await repo.git(["rev-parse", from]));
  for (const { path, commit } of split(await listingOf(repo, to)).submodules) {
    const was = isSubmodule(before.get(path)) ? objectOf(before.get(path)) : commit;
    const clone = was !== commit && (await cloneOf(repo, path, was)) && (await cloneOf(repo, path, commit));
    if (clone) patch += await wholePatch(clone, was, commit, limit, `${prefix}${toText(path)}/`);
  }
  return patch;
}
