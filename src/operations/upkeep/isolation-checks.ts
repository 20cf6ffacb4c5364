import fs from "node:fs";
import { dirname } from "node:path";
import type { Config } from "../../domain/config/config.js";
import type { Env } from "../../domain/config/model.js";
import type { ProjectPaths } from "../../domain/config/paths.js";
import { sandboxOf } from "../../domain/config/sandbox.js";
import { commandEnv } from "../../domain/config/secrets.js";
import { messageOf } from "../../lib/errors.js";
import { excerpt, oneLine } from "../../lib/text.js";
import { chooseIsolation } from "../../services/input/init-isolation.js";
import { knownSecrets } from "../../services/secrets.js";
import { createCheckouts } from "../../workspace/checkouts/index.js";
import { gitVersion, OLDEST_GIT } from "../../workspace/probe.js";
import { fail, type Note, ok, warn } from "./findings.js";
import { may } from "./host-checks.js";

const OR_SHARE = 'or set settings.isolation to "none".';

/** For a project whose tasks work in checkouts. */
export async function checkIsolation(paths: ProjectPaths, env: Env): Promise<Note[]> {
  const git = await gitVersion(env);
  if (!git || git.isTooOld) {
    const problem = git ? `git ${git.version} is too old for checkouts.` : "Checkouts need git, and there is none.";
    return [fail(problem, `Install git ${OLDEST_GIT} or later, ${OR_SHARE}`)];
  }
  const checkouts = createCheckouts(paths, env);
  try {
    await checkouts.uncommitted();
  } catch (error) {
    return [fail(messageOf(error), `Give the project a git repository with a commit, ${OR_SHARE}`)];
  }
  let folder = checkouts.dirOf("t_none");
  while (!fs.existsSync(folder)) folder = dirname(folder);
  if (!fs.statSync(folder).isDirectory() || !may(folder, fs.constants.W_OK | fs.constants.X_OK)) {
    return [fail(`Checkouts cannot be made under ${folder}.`, "Set XDG_STATE_HOME to a folder that you can write.")];
  }
  return [ok(`git ${git.version}, a repository with a commit, and checkouts can be made under ${folder}.`)];
}

/** Runs `settings.setup` as the first agent's task would, in a checkout that is then removed. */
export async function checkSetup(config: Config, paths: ProjectPaths, env: Env): Promise<Note[]> {
  const { settings, agents } = config;
  const { setup, copyFiles: copy = [], checkTimeout: timeoutMs } = settings;
  if (!setup) return [await withoutSetup(config, paths, env)];
  const { trySetup } = await import("../../workspace/checkouts/trial-setup.js");
  const taskId = "t_trial";
  const fix = "Mend settings.setup. A checkout holds only what is committed, and what settings.copyFiles names.";
  try {
    const failed = await trySetup(paths, env, {
      taskId,
      setup,
      copy,
      timeoutMs,
      isSetup: true,
      env: commandEnv(env, agents[0]?.env ?? [], taskId),
      sandbox: sandboxOf(settings, agents[0], env),
      redact: knownSecrets({ config, env, paths }),
      signal: new AbortController().signal,
    });
    const command = `\`${oneLine(setup, 200)}\``;
    if (!failed) return [ok(`${command} works in a new checkout.`)];
    return [
      fail(`${command} failed in a new checkout: ${failed.summary}.\n${excerpt(failed.output, 2000)}`.trim(), fix),
    ];
  } catch (error) {
    return [fail(messageOf(error), fix)];
  }
}

/** Only a warning, since the checks may need none of the dependencies, or get them in another way. */
async function withoutSetup({ settings }: Config, paths: ProjectPaths, env: Env): Promise<Note> {
  const needed = settings.isolation === "worktree" && (await chooseIsolation(paths.dir, env)).settings?.setup;
  if (!needed) return ok("There is no settings.setup to try.");
  return warn(
    "The project has dependencies, but no settings.setup installs them in a new checkout, so checks may fail there.",
    `Add "setup": ${JSON.stringify(needed)} to the settings.`,
  );
}
