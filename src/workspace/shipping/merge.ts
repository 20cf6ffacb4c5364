// The one call that writes to the user's folder. All is made ready elsewhere, and its last step is a fast-forward.
import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import type { HookOptions, MergeResult, Outgoing } from "../../domain/ports/shipping.js";
import { messageOf, PolpoError } from "../../lib/errors.js";
import { excerpt, plural } from "../../lib/text.js";
import { HEADS } from "../checkouts/branches.js";
import { treeOf } from "../checkouts/commits.js";
import { isAncestor } from "../checkouts/refs.js";
import { headOf, type Repository } from "../checkouts/repository.js";
import { mergeTrees } from "../checkouts/three-way.js";
import { isWithin, listingOf } from "../checkouts/trees.js";
import { toBytes, toText } from "../git.js";
import type { OpenBranch } from "./branch.js";
import { applyPreCommit, commitAsUser, finishCommits } from "./commits.js";
import {
  type Base,
  changedPaths,
  countCommits,
  currentBranch,
  mergeBaseOf,
  outgoingFrom,
  uncheckedWarnings,
} from "./history.js";
import { refuseChangedHooks } from "./hook-files.js";
import { Hooks } from "./hooks.js";
import { userGit } from "./user-git.js";

const UNDER_WAY = {
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
};

export async function merge(
  branch: OpenBranch,
  squash: ((outgoing: Outgoing) => string) | undefined,
  options: HookOptions,
): Promise<MergeResult> {
  const { repo, mission } = branch;
  const into = await usersBranch(branch);
  const head = into.commit;
  const base = await mergeBaseOf(branch, into);
  let tree = base === branch.tip ? undefined : await mergedTree(branch, base, into);
  if (!tree || tree === (await treeOf(repo, head)))
    return { outcome: "already_merged", into: into.name, commit: head, warnings: [] };

  const isAhead = await isAncestor(repo, head, branch.tip);
  const setting = repo.config.get("merge.ff");
  if (!squash && !isAhead && setting === "only") {
    throw new PolpoError(
      "conflict",
      `merge.ff is "only", and ${into.name} has moved on. Add --squash, or first run ${syncCommand(branch, into)}.`,
    );
  }
  await refuseUncommitted(repo, head, tree);
  if (!options.acceptHooks) await refuseChangedHooks(branch, head, tree);
  const warnings = [...(await uncheckedWarnings(branch)), ...(await surprises(branch, into, tree))];

  // In a checkout apart from the hooks', which must not see what checks leave.
  await new Hooks(branch, options, {}).requireChecked();
  const hooks = new Hooks(branch, options, { [HEADS + into.name]: head });
  const formatted = await applyPreCommit(branch, hooks, base);
  if (formatted.length > 0) tree = await mergedTree(branch, base, into);
  const advice = "Give a message of your own with --squash --message TEXT.";
  let made: Pick<MergeResult, "outcome" | "commit">;
  if (squash) {
    const message = await hooks.message(squash(await outgoingFrom(branch, base)), { parent: head, tree }, advice);
    made = { outcome: "squashed", commit: await commitAsUser(repo, { tree, parents: [head], message }) };
  } else {
    await finishCommits(branch, hooks, [head, mission.cutAt]);
    made = { outcome: "fast_forward", commit: branch.tip };
    if (!isAhead || setting === "false") {
      const subject = `Merge branch '${branch.firstName}'${/^(main|master)$/.test(into.name) ? "" : ` into ${into.name}`}`;
      const message = await hooks.message(subject, { parent: head, tree, isMerge: true }, advice);
      made = { outcome: "merged", commit: await commitAsUser(repo, { tree, parents: [head, branch.tip], message }) };
    }
  }
  options.preparation.signal.throwIfAborted();
  await fastForward(repo, into, made.commit);
  return { ...made, into: into.name, warnings: [...warnings, ...formatted] };
}

async function usersBranch({ repo, name: own, firstName, mission }: OpenBranch): Promise<Base> {
  const [, action] = Object.entries(UNDER_WAY).find(([file]) => existsSync(join(repo.gitDir, file))) ?? [];
  if (action)
    throw new PolpoError(
      "conflict",
      `A ${action} is under way in ${repo.top}. Finish it, or run \`git ${action} --abort\`.`,
    );
  const name = await currentBranch(repo);
  if (name !== undefined && name !== own && name !== firstName) return { name, commit: await headOf(repo) };
  const where = name ? `You are on the mission's own branch, ${name}.` : "Your HEAD is on no branch.";
  throw new PolpoError(
    "conflict",
    `${where} Switch to the one to merge into, such as with \`git switch ${mission.cutFrom ?? "BRANCH"}\`.`,
  );
}

async function mergedTree(branch: OpenBranch, base: string, into: Base): Promise<string> {
  const { tree, conflicts } = await mergeTrees(branch.repo, {
    base,
    work: branch.tip,
    onto: into.commit,
    branch: into.name,
  });
  if (conflicts.length === 0) return tree;
  throw new PolpoError(
    "conflict",
    `${branch.name} conflicts with ${into.name} in ${excerpt(conflicts.join(", "), 500)}, so nothing was merged. To have an agent resolve that, run ${syncCommand(branch, into)}.`,
  );
}

/** Git refuses too, at the very end. This spares the hooks, and names the files. Changes to other files are no obstacle. */
async function refuseUncommitted(repo: Repository, head: string, tree: string): Promise<void> {
  const changed = await changedPaths(repo, head, tree);
  const flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all"];
  const dirty = (await repo.git.entries(["status", ...flags])).map((entry) => toText(entry.slice(3)));
  const [paths, dirtyPaths, tracked] = [new Set(changed), new Set(dirty), await listingOf(repo, head)];
  const isIgnoredFile = (path: string) => {
    if (tracked.has(toBytes(path)) || !existsSync(join(repo.top, path))) return false;
    return !lstatSync(join(repo.top, path)).isDirectory();
  };
  const inTheWay = new Set([
    ...dirty.filter((path) => isWithin(paths, path)),
    ...changed.filter((path) => isWithin(dirtyPaths, path) || isIgnoredFile(path)),
  ]);
  if (inTheWay.size === 0) return;
  throw new PolpoError(
    "conflict",
    `The merge would touch work that no commit holds: ${excerpt([...inTheWay].sort().join(", "), 1000)}. Nothing was changed. Commit, stash or move those files, then merge again.`,
  );
}

/** What the merge brings about that the mission's checks, or its diff, did not show. */
async function surprises(branch: OpenBranch, into: Base, tree: string): Promise<string[]> {
  const { repo, mission } = branch;
  const behind = await countCommits(repo, mission.cutAt, into.commit);
  const isChecked = tree === (await treeOf(repo, branch.tip));
  return [
    ...(isChecked
      ? []
      : [
          `${into.name} had moved on, so no check has run on exactly this result. Next time, first run \`polpo mission sync\`.`,
        ]),
    ...(behind > 0
      ? [
          `The mission was cut from ${mission.cutFrom ?? "another commit"}, so ${plural(behind, "commit")} from there came along.`,
        ]
      : []),
  ];
}

/** No signal stops it, and it outlives a kill of this process, so the folder is never left half changed by us. */
async function fastForward(repo: Repository, into: Base, commit: string): Promise<void> {
  if ((await currentBranch(repo)) !== into.name || (await headOf(repo)) !== into.commit) {
    throw new PolpoError("conflict", "Your HEAD has moved meanwhile, so nothing was merged. Run the command again.");
  }
  const flags = [
    "--quiet",
    "--ff-only",
    "--no-autostash",
    "--no-overwrite-ignore",
    "--no-verify-signatures",
    "--no-squash",
  ];
  try {
    await userGit(repo)(["merge", ...flags, commit], { config: [`branch.${into.name}.mergeOptions=`] });
  } catch (error) {
    if (error instanceof PolpoError) throw error;
    throw new PolpoError(
      "conflict",
      `${messageOf(error)}\nNothing was merged. See to that, then run the command again.`,
    );
  }
}

function syncCommand({ mission }: OpenBranch, into: Base): string {
  return `\`polpo mission sync ${mission.id}${into.name === mission.cutFrom ? "" : ` --base ${into.name}`}\``;
}
