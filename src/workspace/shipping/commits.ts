// Tasks land unsigned and unseen by hooks, since nobody is there to unlock a key. That is made up for when the work leaves.

import { styledSubject, styleOf } from "../../domain/shipping/commit-style.js";
import { inertText } from "../../domain/shipping/inert.js";
import { messageOf, PolpoError } from "../../lib/errors.js";
import { commitTree } from "../checkouts/commits.js";
import { nameOf } from "../checkouts/layout.js";
import { setRef } from "../checkouts/refs.js";
import type { Repository } from "../checkouts/repository.js";
import { toText } from "../git.js";
import type { OpenBranch } from "./branch.js";
import { commitOf, HOOK_TRAILER, LOG, recentMessages } from "./history.js";
import type { Hooks } from "./hooks.js";
import { isOn, userGit } from "./user-git.js";

const OURS = /^Polpo-(Task|Sync|Hook): /m;

/** Runs `pre-commit` on the work since `from`. What it changes, as a formatter does, becomes a further commit on the branch. */
export async function applyPreCommit(branch: OpenBranch, hooks: Hooks, from: string): Promise<string[]> {
  const { repo } = branch;
  const tree = await hooks.preCommit(from);
  if (!tree) return [];
  const style = styleOf(await recentMessages(repo, from));
  const subject = styledSubject(
    `${style.isConventional ? "style: " : ""}Apply the changes of the pre-commit hook`,
    style,
    [],
  );
  const input = `${subject}\n\n${HOOK_TRAILER}\n`;
  await branch.moveTo(await commitTree(repo, tree, [branch.tip], input));
  return [
    `Your pre-commit hook changed files. The mission's checks pass on them, and they are a further commit on ${branch.name}.`,
  ];
}

/**
 * Makes the branch's commits again, with the same files, as the user's git would have: through the message hooks, and
 * signed if that is set. Commits that `shipped` reaches, that are pushed, or that this has made before, stay as they are.
 */
export async function finishCommits(branch: OpenBranch, hooks: Hooks, shipped: string[]): Promise<void> {
  const { repo, mission, tip } = branch;
  const kept = `${repo.namespace}/former/${nameOf(mission.id)}`;
  const done = await commitOf(repo, `${kept}/finished`);
  const without = [...shipped, ...(done ? [done] : []), ...(branch.isRemote ? [] : ["--remotes"])];
  const flags = ["--first-parent", "--reverse", "--date=raw", "--format=%H %T %P%n%an%n%ae%n%ad%n%B"];
  const reword = `Reword it with \`git rebase -i\` on ${branch.name}, or give your own with \`polpo mission merge ${mission.id} --squash --message TEXT\`.`;
  let last: string | undefined;
  for (const entry of await repo.git.entries([...LOG, ...flags, tip, "--not", ...without, "--"])) {
    const [ids = "", GIT_AUTHOR_NAME = "", GIT_AUTHOR_EMAIL = "", date, ...lines] = toText(entry).split("\n");
    const [id = "", tree = "", was = "", ...others] = ids.split(" ");
    const [parent, text] = [last ?? was, lines.join("\n").trim()];
    // An earlier release landed a model's words as they were.
    const inert = mission.landed.includes(id) ? inertText(text) : text;
    const isOurs = OURS.test(text);
    const message = isOurs ? await hooks.message(inert, { parent, tree, isMerge: others.length > 0 }, reword) : text;
    const stays = parent === was && message === text && !(isOurs && signs(repo));
    const author = { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE: `@${date}` };
    last = stays ? id : await commitAsUser(repo, { tree, parents: [parent, ...others], message }, author);
  }
  if (last === undefined || last === tip) return;
  // Tasks' records name the old commits. Both refs come first, so that a repeat never takes made commits for new ones.
  await setRef(repo, `${kept}/${tip}`, tip);
  await setRef(repo, `${kept}/finished`, last);
  await branch.moveTo(last);
}

export async function commitAsUser(
  repo: Repository,
  { tree, parents, message }: { tree: string; parents: string[]; message: string },
  env: Record<string, string> = {},
): Promise<string> {
  const args = [
    "commit-tree",
    signs(repo) ? "-S" : "--no-gpg-sign",
    ...parents.flatMap((parent) => ["-p", parent]),
    tree,
  ];
  try {
    return await userGit(repo)(args, { input: `${message.trim()}\n`, env });
  } catch (error) {
    if (error instanceof PolpoError || !signs(repo)) throw error;
    const fix =
      "No passphrase can be typed here, so unlock your key in gpg-agent or ssh-agent, then run the command again.";
    throw new PolpoError("invalid_config", `commit.gpgSign is set, and signing failed: ${messageOf(error)}\n${fix}`);
  }
}

function signs({ config }: Repository): boolean {
  return isOn(config.get("commit.gpgsign"));
}
