import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** What git prints in `dir`, without the last line end. It reads no config of this machine's, and throws if git fails. */
export function git(dir: string, ...args: string[]): string {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_OPTIONAL_LOCKS: "0" };
  return execFileSync("git", [...identity, ...args], { cwd: dir, env, encoding: "utf8", stdio: "pipe" }).replace(
    /\n$/,
    "",
  );
}

export function writeFiles(dir: string, files: Record<string, string | Uint8Array>): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

/** Writes `files`, commits all that is in `dir`, and returns the commit. */
export function commitFiles(dir: string, files: Record<string, string | Uint8Array> = {}, message = "Change"): string {
  writeFiles(dir, files);
  git(dir, "add", "--all");
  git(dir, "commit", "--quiet", "--allow-empty", "--message", message);
  return git(dir, "rev-parse", "HEAD");
}

/** Makes `dir` a repository on `main`, with one commit of `files` and what is there already. Returns the commit. */
export function initRepository(dir: string, files: Record<string, string | Uint8Array> = {}): string {
  git(dir, "init", "--quiet", "--initial-branch=main");
  return commitFiles(dir, files, "Start");
}
