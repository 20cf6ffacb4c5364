// The repository that a checkout has for its agent's use. We never run git in it or go by its config, and we follow no link
// that the agent has put there.
import { existsSync } from "node:fs";
import { readdir, readFile, symlink } from "node:fs/promises";
import { join, resolve } from "node:path";
import { undefinedIfMissing } from "../../lib/errors.js";
import { readText } from "../read-text.js";
import { isFolder, removeTree, stampOf, statWithin, writeWithin } from "./folders.js";
import { noteOf } from "./record.js";
import { readRefs } from "./refs.js";
import { gitIn, type Repository } from "./repository.js";

/** The user's settings that say how files are stored, shown and merged. */
const SHARED_SETTING =
  /^(user\.(name|email)|core\.(autocrlf|eol|filemode|ignorecase|symlinks|precomposeunicode|sparsecheckout(cone)?)|(filter|diff|merge)\..+\.\w+)$/;
const SHARED_FILES = ["shallow", "info/exclude", "info/attributes"];
/** What outlasts a new start: submodules that setup fetched, and the stash with its objects. */
const LASTING = ["modules", "objects", "lfs", "refs/stash", "logs/refs/stash"];
/** Written last. It says how the index stood, if that then held nothing but `head`, so that an untouched one is not read. */
export const MADE = ".git/polpo-made";

/**
 * Starts the repository anew, on a branch `task` at `head`. It borrows the project's objects, LFS's too, and has its tags
 * and filters, but none of its branches or hooks, nor a remote to push to.
 */
export async function writeOwnRepository(
  repo: Repository,
  dir: string,
  head: string,
  index: string,
  isPlain: boolean,
): Promise<void> {
  const gitDir = join(dir, ".git");
  if (isFolder(gitDir)) await removeTree(join(dir, MADE));
  await clear(gitDir, LASTING);
  const tags = [...(await readRefs(repo, "refs/tags/"))];
  const usersFile = (folder: string, path: string) => readFile(join(folder, path)).catch(undefinedIfMissing);
  const files: Record<string, string | Buffer | undefined> = {
    config: configOf(repo),
    "refs/heads/task": `${head}\n`,
    "packed-refs": tags.map(([ref, object]) => `${object} ${ref}\n`).join(""),
    "info/sparse-checkout": repo.isSparse ? await usersFile(repo.gitDir, "info/sparse-checkout") : undefined,
    HEAD: "ref: refs/heads/task\n",
    index: await readFile(index),
  };
  for (const path of SHARED_FILES) files[path] = await usersFile(repo.commonDir, path);
  files["info/exclude"] ??= "";
  for (const [path, content] of Object.entries(files)) {
    if (content !== undefined) await writeWithin(dir, `.git/${path}`, content);
  }
  await linkToProject(repo, dir);
  await writeWithin(dir, MADE, isPlain ? stampOf(statWithin(dir, ".git/index")) : "");
}

/** Tells the repository where the project's is now. */
export async function linkToProject({ commonDir }: Repository, dir: string): Promise<void> {
  if (!isFolder(join(dir, ".git"))) return;
  await writeWithin(dir, ".git/objects/info/alternates", `${join(commonDir, "objects")}\n`);
  // Its filter looks for the key in the repository that it runs in.
  if (!existsSync(join(commonDir, "git-crypt"))) return;
  await removeTree(join(dir, ".git/git-crypt"));
  await symlink(join(commonDir, "git-crypt"), join(dir, ".git/git-crypt"));
}

/** Whether the repository is still the one that we made, whatever has been done in it. */
export function hasOwnRepository(dir: string): boolean {
  return statWithin(dir, MADE)?.isFile() === true;
}

/**
 * What the agent's index says: the files that may have been added to it, and those that a sparse checkout keeps off the disk.
 * If the repository is no longer ours, the hidden files are those that we hid.
 */
export async function readOwnIndex(repo: Repository, dir: string): Promise<{ added: string[]; hidden: Set<string> }> {
  const list = (index: string) =>
    gitIn(repo, dir)
      .entries(["ls-files", "-t", "-z"], { env: { GIT_INDEX_FILE: index } })
      .catch(() => undefined);
  const [stats, original] = [statWithin(dir, ".git/index"), noteOf(repo, dir, "sparse")];
  const [isOurs, isSparse] = [hasOwnRepository(dir), existsSync(original)];
  if (isOurs && (await readText(join(dir, MADE), 100)) === stampOf(stats)) return { added: [], hidden: new Set() };
  const own = stats?.isFile() ? await list(join(dir, ".git/index")) : undefined;
  const ours = isSparse && !(isOurs && own) ? await list(original) : undefined;
  const hidden = [...(own ?? []), ...(ours ?? [])].filter((entry) => entry.startsWith("S"));
  return { added: (own ?? []).map((entry) => entry.slice(2)), hidden: new Set(hidden.map((entry) => entry.slice(2))) };
}

/** The commits of the stashes in this git folder, oldest first. */
export async function stashesIn(gitDir: string): Promise<string[]> {
  const list = (await readText(join(gitDir, "logs/refs/stash"), 2 ** 20).catch(() => "")) ?? "";
  return [...list.matchAll(/^[\da-f]+ ([\da-f]{40,64}) /gm)].map(([, commit = ""]) => commit);
}

/** Removes all that is in `dir`, but for these paths. */
async function clear(dir: string, lasting: string[]): Promise<void> {
  if (!isFolder(dir)) return removeTree(dir);
  for (const name of await readdir(dir)) {
    if (lasting.includes(name)) continue;
    const below = lasting.flatMap((path) => (path.startsWith(`${name}/`) ? path.slice(name.length + 1) : []));
    await (below.length > 0 ? clear(join(dir, name), below) : removeTree(join(dir, name)));
  }
}

function configOf(repo: Repository): string {
  const isSha1 = repo.objectFormat === "sha1";
  const settings = {
    "core.repositoryformatversion": isSha1 ? "0" : "1",
    ...(!isSha1 && { "extensions.objectformat": repo.objectFormat }),
    "commit.gpgsign": "false",
    "gc.auto": "0",
    // Either would make an index that can be read only from within this repository.
    "core.splitindex": "false",
    "index.sparse": "false",
    ...Object.fromEntries([...repo.config].filter(([name]) => SHARED_SETTING.test(name))),
    ...promisorsOf(repo),
  };
  const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return Object.entries(settings)
    .map(([name, value]) => {
      const [, section, subsection, key] = /^([^.]+)(?:\.(.+))?\.([^.]+)$/.exec(name) ?? [];
      return `[${section}${subsection ? ` ${quoted(subsection)}` : ""}]\n\t${key} = ${quoted(value)}\n`;
    })
    .join("");
}

/** The remotes from which a partial clone fetches the objects that it lacks, without a password and closed to pushes. */
function promisorsOf({ config, top }: Repository): Record<string, string> {
  const settings: Record<string, string> = {};
  for (const [name, url] of config) {
    const remote = /^remote\.(.+)\.url$/.exec(name)?.[1];
    const isPromisor = config.get(`remote.${remote}.promisor`) === "true";
    if (!remote || !(isPromisor || config.get("extensions.partialclone") === remote)) continue;
    settings[name] = url.includes(":") ? url.replace(/^(https?:\/\/)[^/]*@/, "$1") : resolve(top, url);
    settings[`remote.${remote}.pushurl`] = "/dev/null";
    settings[`remote.${remote}.promisor`] = "true";
    settings[`remote.${remote}.partialclonefilter`] = config.get(`remote.${remote}.partialclonefilter`) ?? "blob:none";
  }
  return settings;
}
