import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { compileSource } from "../../../scripts/source.mjs";
import { identify } from "../../../src/lib/processes/identity.js";
import { git, writeFiles } from "../../support/git.js";
import { tempDir } from "../../support/temp.js";
import { POEM, projectAt, repository, TARGET, tick } from "./fixture.js";

const GIT = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
const built = (path: string) => JSON.stringify(compileSource(path));
const CALLER = `
  import { projectPaths } from ${built("domain/config/paths.js")};
  import { createCheckouts } from ${built("workspace/checkouts/index.js")};
  const [dir, call, args] = JSON.parse(process.argv[1]);
  for (const arg of args) if (arg.signal) arg.signal = new AbortController().signal;
  await createCheckouts(projectPaths(dir), process.env)[call](...args);`;

/** Makes the call in another process, whose `step`th git command that moves a ref or writes files runs `script` instead. */
async function isKilled(
  dir: string,
  call: string,
  args: unknown[],
  step: number,
  script = `${GIT} "$@"; kill -9 $PPID`,
) {
  const bin = tempDir({ steps: "" });
  const shim = `#!/bin/sh
    case "$*" in *update-ref*|*"--reset -u"*)
      echo >> ${bin}/steps
      if [ $(wc -l < ${bin}/steps) -eq ${step} ]; then ${script}; exit; fi
    esac
    exec ${GIT} "$@"`;
  writeFiles(bin, { git: shim });
  chmodSync(join(bin, "git"), 0o755);
  const env = { ...process.env, PATH: `${bin}:${process.env.PATH}` };
  const child = spawn(process.execPath, ["--input-type=module", "-e", CALLER, JSON.stringify([dir, call, args])], {
    env,
    stdio: "inherit",
  });
  return (await once(child, "exit"))[1] === "SIGKILL";
}

test.each([1, 2, 3])("a first prepare that is killed at step %i finds its branch again", async (step) => {
  const p = repository();
  expect(await isKilled(p.dir, "prepare", [{ attempt: "s1", target: TARGET, needs: [] }, p.how("a")], step)).toBe(true);
  expect(await p.prepare("a")).toEqual({ branch: "polpo/ship", base: p.start });
  expect(git(p.checkouts.dirOf("a"), "status", "--porcelain")).toBe("");
});

test("a retry that keeps the work has it after a kill, and also once the checkout is gone", async () => {
  const p = repository();
  await p.work("a", { x: "reviewed" });
  await p.review("a");
  tick();
  writeFiles(p.checkouts.dirOf("a"), { y: "later" });
  const about = { attempt: "s2", target: TARGET, needs: [], keepsWork: true };
  expect(await isKilled(p.dir, "prepare", [about, p.how("a")], 1)).toBe(true);
  await p.prepare("a", about);
  expect(await p.changes("a")).toEqual(["created x", "created y"]);
  await p.checkouts.remove(["a"], { dryRun: false });
  expect(await p.prepare("a", { ...about, attempt: "s3" })).toMatchObject({ isRestored: true });
  expect(await p.changes("a")).toEqual(["created x", "created y"]);
});

test("a branch that starts again gets to HEAD through a kill, and stays once it has a commit of its own", async () => {
  const p = repository();
  expect(await p.checkouts.restart(TARGET, undefined)).toBeUndefined();
  await p.prepare("a");
  const commit = () => {
    git(p.dir, "commit", "--quiet", "--allow-empty", "-m", "Mend");
    return { branch: "polpo/ship", commit: git(p.dir, "rev-parse", "HEAD") };
  };
  const mended = commit();
  expect(await isKilled(p.dir, "restart", [TARGET, p.start], 1)).toBe(true);
  expect(await p.checkouts.restart(TARGET, p.start)).toMatchObject(mended);
  await p.work("b", { x: "x" });
  await p.land("b");
  commit();
  expect(await p.checkouts.restart(TARGET, mended.commit)).toEqual(mended);
  expect(p.subjects()).toEqual(["Do b", "Mend", "Start"]);
});

test("a merge that is killed at each step in turn never loses the work", async () => {
  const p = repository();
  await Promise.all([p.work("a", { x: "x" }), p.work("b", { y: "y" })]);
  await p.land("a");
  const about = { ...(await p.checkouts.snapshot("b")), attempt: "s1", target: TARGET, message: "Do b" };
  // The third step is not repeated once it is done, so the fourth is then the third.
  for (const step of [1, 2, 3, 3]) {
    expect(await isKilled(p.dir, "merge", [about, p.how("b")], step)).toBe(true);
    git(p.dir, "gc", "--quiet", "--prune=now");
    expect(await p.changes("b")).toEqual(["created y"]);
  }
  await p.checkouts.land("b", TARGET, await p.checkouts.merge(about, p.how("b")));
  expect(git(p.dir, "ls-tree", "--name-only", "polpo/ship")).toBe("a.txt\nx\ny");
});

test.each([
  ["after the branch moved", 1, undefined],
  ["after its claim moved", 2, undefined],
  ["after its refs went", 3, undefined],
  ["with the branch locked", 1, "touch -t 202001010000 .git/refs/heads/polpo/ship.lock; kill -9 $PPID"],
  ["with the packed refs locked", 3, "touch .git/packed-refs.lock; kill -9 $PPID"],
])("a landing that is killed %s lands once", async (_, step, script) => {
  const p = repository();
  await p.work("a", { x: "x" });
  const merge = await p.merge("a");
  expect(await isKilled(p.dir, "land", ["a", TARGET, merge], step, script)).toBe(true);
  expect(git(p.dir, "for-each-ref", "--contains", merge.commit)).not.toBe("");
  expect(await p.checkouts.land("a", TARGET, merge)).toMatchObject({
    branch: "polpo/ship",
    commit: merge.commit,
  });
  expect(p.subjects()).toEqual(["Do a", "Start"]);
  expect(await p.checkouts.kept()).toEqual([]);
});

test("work lands whole, once, and leaves no lock, though every git is killed once", async () => {
  const p = repository({ "a.txt": POEM, ".gitignore": "forced\n" });
  const bin = tempDir();
  // Every other run of a command does its work, leaves the locks that it would have held, and dies.
  const shim = `#!/bin/sh
    died=${bin}/$(echo "$* $GIT_INDEX_FILE" | cksum | cut -d' ' -f1)
    if [ -e $died ]; then rm $died; exec ${GIT} "$@"; fi
    : > $died
    ${GIT} "$@"
    case "$*" in
      *read-tree*|*update-index*|*merge-recursive*) : > "$GIT_INDEX_FILE.lock";;
      *"update-ref --stdin") : > .git/packed-refs.lock;;
      *update-ref*) while [ "$1" != polpo ]; do shift; done; echo $3 > .git/$2.lock;;
    esac
    kill -9 $$`;
  writeFiles(bin, { git: shim });
  chmodSync(join(bin, "git"), 0o755);
  await p.work("a", { "a.txt": POEM.replace("one", "1") });
  vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const killed = projectAt(p.dir);
  const second = await killed.work("b", { "a.txt": POEM.replace("eight", "8"), forced: "x", y: "y" });
  execFileSync(GIT, ["add", "--force", "forced"], { cwd: second });
  expect(await p.land("a")).toMatchObject({ branch: "polpo/ship" });
  expect(await killed.land("b")).toMatchObject({ branch: "polpo/ship" });
  vi.unstubAllEnvs();

  expect(p.subjects()).toEqual(["Do b", "Do a", "Start"]);
  expect(p.landed("a.txt")).toBe(POEM.replace("one", "1").replace("eight", "8").trim());
  expect([p.landed("forced"), p.landed("y")]).toEqual(["x", "y"]);
  expect(await p.checkouts.kept()).toEqual([]);
  expect(readdirSync(join(p.dir, ".git"), { recursive: true }).filter((path) => /\.lock$/.test(`${path}`))).toEqual([]);
});

test("the user's own lock on the packed refs stays, and does not fail a landing", async () => {
  const p = repository();
  await p.work("a", { x: "x" });
  writeFiles(p.dir, { ".git/packed-refs.lock": "" });
  utimesSync(join(p.dir, ".git/packed-refs.lock"), 1, 1);
  expect(await p.land("a")).toMatchObject({ branch: "polpo/ship" });
  expect(existsSync(join(p.dir, ".git/packed-refs.lock"))).toBe(true);
});

test("a git process that outlives its supervisor is ended before the next one works", async () => {
  const p = repository();
  const file = join(tempDir(), "pid");
  const args = [{ attempt: "s1", target: TARGET, needs: [] }, p.how("a")];
  await isKilled(p.dir, "prepare", args, 3, `echo $$ > ${file}; kill -9 $PPID; exec sleep 300`);
  const pid = Number(readFileSync(file, "utf8"));
  expect(identify(pid)).toBeDefined();
  await p.prepare("a");
  await expect.poll(() => identify(pid)).toBeUndefined();
});
