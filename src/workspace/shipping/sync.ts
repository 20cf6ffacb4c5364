import type { Synced } from "../../domain/ports/shipping.js";
import { plural } from "../../lib/text.js";
import { HEADS } from "../checkouts/branches.js";
import { commitTree, treeOf } from "../checkouts/commits.js";
import { isAncestor } from "../checkouts/refs.js";
import type { Repository } from "../checkouts/repository.js";
import { mergeTrees } from "../checkouts/three-way.js";
import type { OpenBranch } from "./branch.js";
import { type Base, countCommits, mergeBaseOf, requireBase } from "./history.js";

/** It merges and never rebases, so that a branch which is pushed only ever grows. */
export async function sync(
  branch: OpenBranch,
  { base: given, taskId }: { base?: string; taskId: string },
): Promise<Synced> {
  const { repo, tip } = branch;
  const base = await requireBase(branch, given);
  const about = { base: base.name, commit: base.commit, warnings: await upstreamWarnings(repo, base) };
  if (await isAncestor(repo, base.commit, tip))
    return { ...about, branch: branch.name, outcome: "up_to_date", tree: await treeOf(repo, tip) };

  const sides = { base: await mergeBaseOf(branch, base), work: tip, onto: base.commit, branch: base.name };
  const { tree, conflicts } = await mergeTrees(repo, sides);
  const input = `Merge branch '${base.name}' into ${branch.firstName}\n\nPolpo-Sync: ${base.name}\n`;
  const merged = await commitTree(repo, tree, [tip, base.commit], input);
  if (conflicts.length > 0) {
    await branch.pin(taskId, merged);
    return { ...about, branch: branch.name, outcome: "conflicts", start: merged, conflicts };
  }
  await branch.moveTo(merged);
  return { ...about, branch: branch.name, outcome: "merged", tree };
}

/** Nothing is fetched, so this goes by what the user last fetched. */
async function upstreamWarnings(repo: Repository, { name, commit }: Base): Promise<string[]> {
  const [ref, short] = (
    await repo.git(["for-each-ref", "--count=1", "--format=%(upstream) %(upstream:short)", HEADS + name])
  ).split(" ");
  const ahead = ref ? await countCommits(repo, ref, commit).catch(() => 0) : 0;
  return ahead > 0
    ? [`${short} has ${plural(ahead, "commit")} that ${name} lacks. Pull and sync again, or add --base ${short}.`]
    : [];
}
