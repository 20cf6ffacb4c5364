// The project's repository, as one call sees it. Its HEAD, index, working tree, stash and config are only ever read.

import { createHash, randomUUID } from "node:crypto";
import { realpathSync, rmSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, posix, relative, resolve } from "node:path";
import { messageOf, PolpoError, systemCode, undefinedIfMissing } from "../../lib/errors.js";
import { MARKERS_VARIABLE } from "../../lib/processes/process-id.js";
import { reapScope, recordCommand } from "../../lib/processes/scope.js";
import { createGit, type Git, toText } from "../git.js";
import { isTooOld, OLDEST_GIT } from "../probe.js";
import { removeTree } from "./folders.js";
import type { Layout } from "./layout.js";
import { releaseDeletion } from "./refs.js";
import { gitEnv, inUsersFolder, loginsInUsersFolder } from "./user-programs.js";

/** The first git with `core.fsync`. */
const SYNCING_GIT = 2036;
/** How long what git said is used again while the repository's own config stays. */
const CACHE_MS = 30_000;
const FALLBACK_IDENTITY = { "user.name": "Polpo", "user.email": "polpo@localhost" };

/** Whatever the user has set, git runs no hook, sees every file, merges alike and leaves nothing of an index behind. */
const OVERRIDES = `core.hooksPath=/dev/null core.fsmonitor= core.sparseCheckout=false core.splitIndex=false
  core.untrackedCache=false core.ignoreStat=false core.safecrlf=false core.quotePath=false index.sparse=false
  submodule.recurse=false gc.auto=0 i18n.commitEncoding=UTF-8 i18n.logOutputEncoding=UTF-8 merge.renames=true
  merge.directoryRenames=false merge.conflictStyle=merge merge.verbosity=2 protocol.version=2
  core.trustctime=true core.checkStat=default lfs.allowIncompletePush=true`.split(/\s+/);

export interface RepositoryInfo extends Layout {
  git: Git;
  gitDir: string;
  /** Holds the objects and refs, also of a linked worktree. */
  commonDir: string;
  objectFormat: string;
  /** The user's git config, with an identity. */
  config: Map<string, string>;
  /** Where this project's refs are. Projects in other folders or worktrees of the repository have their own. */
  namespace: string;
  /** Commits that were seen to be here, whole. */
  present: Set<string>;
  /** What is known of commits, by their ids. A tree's own id leads to itself. `text` has the parents, the tree and the message. */
  commits: Map<string, { tree: string; date?: string; text?: string }>;
  /** The files of the trees that were listed last. */
  listings: Map<string, Map<string, string>>;
  /** The user's clones of submodules, by their paths. */
  clones: Map<string, Layout>;
  isSparse: boolean;
}

export interface Repository extends RepositoryInfo {
  /** A folder that lasts as long as the call. */
  scratch: string;
  /** The environment that puts a process on the call's record. */
  markers: Record<string, string>;
}

/** The scratch folders of the calls that this process is making. */
const inUse = new Set<string>();

/** Every git process of `work` is on record, so that `recover` can end one that outlives this process. */
export async function withRepository<T>(layout: Layout, work: (repo: Repository) => Promise<T>): Promise<T> {
  const found = await repositoryInfo(layout);
  const scratch = join(layout.root, ".scratch", randomUUID());
  inUse.add(scratch);
  try {
    const marker = [layout.env[MARKERS_VARIABLE], recordCommand(scratch).marker].filter(Boolean).join(",");
    const markers = { [MARKERS_VARIABLE]: marker };
    return await work({ ...found, scratch, markers, git: found.git.with({ env: markers }) });
  } finally {
    await removeTree(scratch).finally(() => inUse.delete(scratch));
  }
}

/** Ends the git processes that a killed supervisor left, and clears up after them. */
export async function recover({ root, commonDir }: Repository): Promise<void> {
  const parent = join(root, ".scratch");
  const left = ((await readdir(parent).catch(undefinedIfMissing)) ?? []).map((name) => join(parent, name));
  for (const scratch of left.filter((path) => !inUse.has(path))) {
    await reapScope(scratch);
    releaseDeletion(commonDir, scratch);
    await removeTree(scratch);
  }
}

export type GitIn = Git & { dir: string; index: string };

/** Git for the files in `dir`, with the project's objects and config, and an empty index that nothing else uses. */
export function gitIn({ git, gitDir, scratch }: Repository, dir: string): GitIn {
  const index = join(scratch, `index-${randomUUID()}`);
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: dir, GIT_INDEX_FILE: index };
  const afterKill = () => rmSync(`${index}.lock`, { force: true });
  return Object.assign(git.with({ cwd: dir, env, afterKill }), { dir, index });
}

/** A path as git gives it, from the project's folder. One outside that starts with `../`. */
export function projectPath({ prefix }: Layout, path: string): string {
  return posix.relative(`/${prefix}`, `/${toText(path)}`);
}

export function isPolpos(layout: Layout, path: string): boolean {
  return path.includes(".polpo") && /^\.polpo(\/|$)/.test(projectPath(layout, path));
}

export async function headOf({ git, top }: RepositoryInfo): Promise<string> {
  const head = await git(["rev-parse", "--quiet", "--verify", "HEAD^{commit}"], { allowExitOne: true });
  if (!head) throw cannotIsolate(`the current branch in ${top} has no commit yet. Make one`);
  return head;
}

let knownVersion: number | undefined;

const cache = new WeakMap<Layout, { info: RepositoryInfo; stamp: string; at: number }>();

/** For calls that only read. It makes no folder, so a project without isolation never gets one. */
export async function repositoryInfo(layout: Layout): Promise<RepositoryInfo> {
  const stampOf = ({ commonDir, gitDir }: RepositoryInfo) =>
    [join(commonDir, "config"), join(gitDir, "config.worktree")]
      .map((file) => statSync(file, { throwIfNoEntry: false }))
      .map((stats) => `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`)
      .join();
  const known = cache.get(layout);
  if (known && performance.now() - known.at < CACHE_MS && known.stamp === stampOf(known.info)) return known.info;
  // What an id stands for never changes.
  const info = {
    ...(await inspect(layout)),
    ...(known && { commits: known.info.commits, listings: known.info.listings }),
  };
  cache.set(layout, { info, stamp: stampOf(info), at: performance.now() });
  return info;
}

async function inspect(layout: Layout): Promise<RepositoryInfo> {
  const { top, prefix, env } = layout;
  const options = { cwd: top, env: gitEnv(top, env) };
  const plain = createGit([], options);
  const refuse = (error: unknown): never => {
    if (systemCode(error) === "ENOENT") throw cannotIsolate("git is not on the PATH. Install it");
    if (!/not a git repo|dubious ownership|unsafe repo|bad config/.test(messageOf(error))) throw error;
    throw cannotIsolate(`${top} is no git repository that can be used (${messageOf(error)}). Run git init and commit`);
  };
  if (knownVersion === undefined) {
    const [, major, minor] = /(\d+)\.(\d+)/.exec(await plain(["version"]).catch(refuse)) ?? [];
    if (major && isTooOld(`${major}.${minor}`))
      throw cannotIsolate(`git ${major}.${minor} is too old. Install ${OLDEST_GIT} or later`);
    knownVersion = Number(major) * 1000 + Number(minor);
  }
  const [places, settings] = await Promise.all([
    plain(["rev-parse", "--git-dir", "--git-common-dir", "--show-object-format"]),
    plain.entries(["config", "--list", "-z"]),
  ]).catch(refuse);
  const [own = "", common = "", objectFormat = ""] = places.split("\n");
  const [gitDir, commonDir] = [realpathSync(resolve(top, own)), realpathSync(resolve(top, common))];
  const config = new Map(settings.map(parseSetting));
  for (const [name, value] of Object.entries(FALLBACK_IDENTITY)) config.set(name, config.get(name) || value);
  const identity = Object.keys(FALLBACK_IDENTITY).map((name) => `${name}=${config.get(name)}`);
  const sync = knownVersion < SYNCING_GIT ? "core.fsyncObjectFiles=true" : "core.fsync=objects,reference";
  const key = createHash("sha256")
    .update(`${relative(commonDir, gitDir)}\0${prefix}`)
    .digest("hex")
    .slice(0, 8);
  const git = createGit([...OVERRIDES, ...identity, sync, ...inUsersFolder(config)], options).with({
    env: loginsInUsersFolder(settings.map(parseSetting), options.env),
  });
  return {
    ...layout,
    git,
    gitDir,
    commonDir,
    objectFormat,
    config,
    namespace: `refs/polpo/${key}`,
    present: new Set(),
    commits: new Map(),
    listings: new Map(),
    clones: new Map(),
    isSparse: /^(true|yes|on|1)$/i.test(config.get("core.sparsecheckout") ?? ""),
  };
}

/** A name without a value is true. */
function parseSetting(entry: string): [string, string] {
  const [name = "", ...lines] = toText(entry).split("\n");
  return [name, lines.length > 0 ? lines.join("\n") : "true"];
}

/** For `catch`: a repository that rules the call out gives undefined, and any other error is thrown again. */
export function undefinedIfUnusable(error: unknown): undefined {
  if (!(error instanceof PolpoError && error.code === "invalid_config")) throw error;
}

function cannotIsolate(causeAndFix: string): PolpoError {
  return new PolpoError(
    "invalid_config",
    `Tasks cannot have checkouts of their own: ${causeAndFix}, or set settings.isolation to "none".`,
  );
}
