// Questions about git that are asked before there is a supervisor.
import { execFile } from "node:child_process";
import type { Env } from "../domain/model.js";
import { toolEnv } from "../domain/secrets.js";

const TIMEOUT_MS = 20_000;

/** The oldest git that checkouts work with. */
export const OLDEST_GIT = "2.30";

/** Undefined where there is no git. */
export async function gitVersion(env: Env): Promise<{ version: string; isTooOld: boolean } | undefined> {
  const version = /\d+(\.\d+)+/.exec((await ask("/", env, "--version")) ?? "")?.[0];
  if (version === undefined) return undefined;
  return { version, isTooOld: isTooOld(version) };
}

export function isTooOld(version: string): boolean {
  return version.localeCompare(OLDEST_GIT, "en", { numeric: true }) < 0;
}

/** `committed` has the names in `dir` that the last commit holds. Undefined outside a repository, or if that ignores `dir`. */
export async function probeRepository(dir: string, env: Env): Promise<{ committed?: string[] } | undefined> {
  if ((await ask(dir, env, "rev-parse", "--is-inside-work-tree"))?.trim() !== "true") return undefined;
  const isTop = (await ask(dir, env, "rev-parse", "--show-prefix"))?.trim() === "";
  if (!isTop && (await ask(dir, env, "check-ignore", "-q", ".")) !== undefined) return undefined;
  return { committed: (await ask(dir, env, "ls-tree", "--name-only", "-z", "HEAD"))?.split("\0") };
}

function ask(cwd: string, env: Env, ...args: string[]): Promise<string | undefined> {
  const options = { cwd, env: toolEnv(env, []), timeout: TIMEOUT_MS, maxBuffer: 2 ** 26 };
  return new Promise((resolve) => {
    execFile("git", ["-c", "core.fsmonitor=false", ...args], options, (error, out) => resolve(error ? undefined : out));
  });
}
