import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { identify } from "../../src/lib/processes/identity.js";
import { createGit } from "../../src/workspace/git.js";
import { tempDir } from "../support/temp.js";

/** Git with an alias `x` for this shell script. */
function gitWith(script: string) {
  const cwd = tempDir();
  return { cwd, git: createGit([`alias.x=!${script}`], { cwd, env: { PATH: process.env.PATH ?? "" } }) };
}

test("gives git only its own environment and input, and reports what it says on failure", async () => {
  expect(await gitWith('cat; echo "[$VITEST]"').git(["x"], { input: "in" })).toBe("in[]");
  const { git } = gitWith("echo why >&2; exit 1");
  await expect(git(["x"])).rejects.toThrow("git x failed: why");
  expect((await git.run(["x"], { allowExitOne: true })).exitedWithOne).toBe(true);
  await expect(git(["x"], { env: { PATH: "/nowhere" } })).rejects.toMatchObject({ code: "ENOENT" });
});

test("stops git once it has printed more than the limit", async () => {
  const { output } = await gitWith("yes").git.run(["x"], { limit: 1000 });
  expect(output.toString("utf8", 0, 1000)).toBe("y\n".repeat(500));
});

test("a timeout fails the call", async () => {
  await expect(gitWith("sleep 300").git(["x"], { timeoutMs: 60 })).rejects.toThrow("it took more than");
});

test("a git that is killed runs again with its input, but not for ever", async () => {
  const { git } = gitWith("echo part; [ -e again ] && exec cat; touch again; kill -9 $PPID");
  expect(await git(["x"], { input: "whole" })).toBe("part\nwhole");
  let clearings = 0;
  const call = gitWith("kill -9 $PPID").git(["x"], { afterKill: () => clearings++ });
  await expect(call).rejects.toThrow("git x failed: it was killed by SIGKILL, 5 times in a row");
  expect(clearings).toBe(5);
});

test("an abort ends git's helpers too", async () => {
  const { cwd, git } = gitWith("echo $$ > new; mv new pid; exec sleep 300");
  const stop = new AbortController();
  const call = git(["x"], { signal: stop.signal });
  await expect.poll(() => existsSync(join(cwd, "pid"))).toBe(true);
  stop.abort();
  await expect(call).rejects.toThrow("it was stopped");
  await expect.poll(() => identify(Number(readFileSync(join(cwd, "pid"), "utf8")))).toBeUndefined();
});
