import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { toBytes, toText } from "../git.js";
import { readText } from "../read-text.js";
import { commitTree, treeOf } from "./commits.js";
import { removeTree } from "./folders.js";
import { gitIn, projectPath, type Repository } from "./repository.js";
import { cloneOf, commitIn, isSubmodule, objectOf, split, submodulesIn } from "./submodules.js";
import { listingOf, update, writeOwnTree } from "./trees.js";

const NOTE = "POLPO-CONFLICTS.txt";
const OWN_LABEL = "your change";
const MAX_TEXT = 2 ** 20;

type Merged = { tree: string; conflicts: string[] };

interface Sides {
  base: string;
  work: string;
  onto: string;
  branch: string;
}

/**
 * Merges the change from `base` to `work` into `onto`, following renamed files, in a scratch folder. The tree has markers
 * in its conflicts. Those that can hold none, as of a binary or deleted file, are told in a note that has markers itself,
 * so that the work cannot land until the agent has dealt with the note.
 */
export async function mergeTrees(repo: Repository, sides: Sides): Promise<Merged> {
  if (sides.base === sides.onto) return { tree: await treeOf(repo, sides.work), conflicts: [] };
  const submodules = await mergeSubmodules(repo, sides);
  if (submodules.entries.size === 0) return mergeFiles(repo, sides);
  // Git leaves a submodule that both sides changed in conflict, so both are given the merged one.
  const withMerged = async (commit: string) => {
    const tree = await writeOwnTree(
      repo,
      new Map([...split(await listingOf(repo, commit)).own, ...submodules.entries]),
    );
    return commitTree(repo, tree, [], "");
  };
  const merged = await mergeFiles(repo, {
    ...sides,
    work: await withMerged(sides.work),
    onto: await withMerged(sides.onto),
  });
  return { ...merged, conflicts: [...merged.conflicts, ...submodules.conflicts] };
}

/** Merges each submodule that both sides changed, in the user's clone of it. */
async function mergeSubmodules(repo: Repository, sides: Sides) {
  const [entries, conflicts] = [new Map<string, string>(), [] as string[]];
  for (const { path, was: base, commit: work } of await changedSubmodules(repo, sides.base, sides.work)) {
    const is = (await listingOf(repo, sides.onto)).get(path);
    const onto = objectOf(is);
    if (!base || !isSubmodule(is) || onto === base || onto === work) continue;
    const clone = (await cloneOf(repo, path, onto)) && (await cloneOf(repo, path, work));
    if (!clone) continue;
    const { tree, conflicts: inner } = await mergeTrees(clone, { ...sides, base, work, onto });
    const isEmpty = tree === (await treeOf(clone, onto));
    const message = await clone.git(["log", "-1", "--no-show-signature", "--format=%B", work, "--"]);
    entries.set(path, `160000 ${isEmpty ? onto : await commitIn(clone, onto, tree, message.trim())}`);
    conflicts.push(...inner.map((name) => `${projectPath(repo, path)}/${name}`));
  }
  return { entries, conflicts };
}

/** Those that `to` has at another commit than `from`, where a new one `was` at none. It lists no whole tree. */
export async function changedSubmodules(
  repo: Repository,
  from: string,
  to: string,
): Promise<{ path: string; was?: string; commit: string }[]> {
  const known = repo.listings.get(await treeOf(repo, to));
  if (known && submodulesIn(known).length === 0) return [];
  const flags = ["-r", "-z", "--no-renames", "--ignore-submodules=none"];
  const fields = await repo.git.entries(["diff-tree", ...flags, from, to, "--"]);
  return fields.flatMap((field, index) => {
    const [, mode, was, commit] = (index % 2 === 0 && /^:(\d+) 160000 (\w+) (\w+)/.exec(field)) || [];
    return commit ? { path: fields[index + 1] as string, was: mode === "160000" ? was : undefined, commit } : [];
  });
}

async function mergeFiles(repo: Repository, sides: Sides): Promise<Merged> {
  // A clean merge needs no files but those that it writes.
  const quick = await attempt(repo, sides, []);
  const { git, dir, exitedWithOne, output } = quick.exitedWithOne ? await attempt(repo, sides, ["-u"]) : quick;
  if (!exitedWithOne) return { tree: await git(["write-tree", "--missing-ok"]), conflicts: [] };

  const stages = await git.entries(["ls-files", "--unmerged", "-z"]);
  const paths = [...new Set(stages.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
  const unmarked: string[] = [];
  for (const path of paths) {
    const text = await readText(join(dir, toText(path)), MAX_TEXT);
    if (!text?.includes(`>>>>>>> ${OWN_LABEL}`)) unmarked.push(toText(path));
  }
  const conflicts = paths.map((path) => projectPath(repo, path));
  await update(git, ["--force-remove"], paths);
  if (unmarked.length > 0 || paths.length === 0) {
    await mkdir(join(dir, repo.prefix), { recursive: true });
    await writeFile(join(dir, repo.prefix, NOTE), noteOn(unmarked, output.toString(), sides));
    await update(git, ["--add"], [toBytes(join(repo.prefix, NOTE))]);
    conflicts.push(NOTE);
  }
  await update(git, ["--add", "--replace"], await git.entries(["ls-files", "--others", "-z"]));
  return { tree: await git(["write-tree"]), conflicts };
}

async function attempt(repo: Repository, { base, work, onto, branch }: Sides, flags: string[]) {
  const dir = await mkdtemp(join(repo.scratch, "merge-"));
  const git = gitIn(repo, dir);
  const fill = () => git(["read-tree", "--reset", ...flags, onto]);
  // A merge cannot go on from the files and the index of one that was cut off.
  const afterKill = async () => {
    await Promise.all([removeTree(dir), rm(git.index, { force: true }), rm(`${git.index}.lock`, { force: true })]);
    await mkdir(dir);
    await fill();
  };
  await fill();
  const env = { [`GITHEAD_${onto}`]: branch, [`GITHEAD_${work}`]: OWN_LABEL };
  const merged = await git.run(["merge-recursive", base, "--", onto, work], { env, allowExitOne: true, afterKill });
  return { git, dir, ...merged };
}

function noteOn(paths: string[], report: string, { work, onto, branch }: Sides): string {
  return [
    `<<<<<<< ${branch}`,
    "These files conflict in a way that markers cannot show (paths are from the repository's top):",
    ...paths.map((path) => `  ${path}`),
    "",
    ...report.split("\n").filter((line) => line.startsWith("CONFLICT")),
    "",
    `The branch's version of a file: git show ${onto}:<path>`,
    `Your version:                   git show ${work}:<path>`,
    "Make each file what it should be, or delete it. Then delete this note.",
    `>>>>>>> ${OWN_LABEL}\n`,
  ].join("\n");
}
