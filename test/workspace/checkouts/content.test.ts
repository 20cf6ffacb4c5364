import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { changeIn } from "../../../src/domain/ports/checkouts.js";
import { commitFiles, git, initRepository, writeFiles } from "../../support/git.js";
import { POEM, repository } from "./fixture.js";

test("modes, links, binaries, deletions, odd names and nested repositories land as they are", async () => {
  const p = repository({ run: "x", gone: "x", "was-file": "x", "was-folder/x": "x", "now-repo": "x" });
  const dir = await p.work("a");
  for (const path of ["gone", "was-file", "was-folder", "now-repo"]) rmSync(join(dir, path), { recursive: true });
  const odd = ["-rf", ":(glob)*", 'new\nline\t"é"', "was-file/x", "was-folder", "now-repo/x", "lib/x", "lib/deep/x"];
  writeFiles(dir, { ...Object.fromEntries(odd.map((path) => [path, "x"])), binary: new Uint8Array([0, 255]) });
  chmodSync(join(dir, "run"), 0o755);
  symlinkSync("nowhere", join(dir, "link"));
  initRepository(join(dir, "lib/deep"));
  initRepository(join(dir, "now-repo"));
  git(join(dir, "lib"), "init");
  const set = await p.checkouts.snapshot("a");
  expect(
    await Promise.all([set.before("gone"), set.after("gone"), set.after("binary"), set.after('new\nline\t"é"')]),
  ).toEqual(["x", undefined, undefined, "x"]);
  await p.land("a");
  const tree = git(p.dir, "ls-tree", "-rz", "polpo/ship")
    .split("\0")
    .slice(0, -1)
    .map((line) => line.replace(/ \w+ \w+\t/, " "));
  expect(tree.sort()).toEqual(
    [...[...odd, "binary"].map((path) => `100644 ${path}`), "100755 run", "120000 link"].sort(),
  );
});

test.runIf(process.platform === "linux")("a name that is not UTF-8 lands", async () => {
  const p = repository({});
  writeFileSync(Buffer.concat([Buffer.from(`${await p.work("a")}/`), Buffer.from([0xe9])]), "x");
  await p.land("a");
  expect(git(p.dir, "ls-tree", "--name-only", "polpo/ship")).toBe('"\\351"');
});

test("what the agent does to its own repository does not matter", async () => {
  const p = repository();
  const dir = await p.work("a", { one: "1" });
  commitFiles(dir);
  git(dir, "checkout", "--quiet", "--orphan", "other");
  writeFiles(dir, { ".git/info/exclude": "two\n", two: "2" });
  expect(await p.changes("a")).toEqual(["created one", "created two"]);
  rmSync(join(dir, ".git"), { recursive: true });
  await p.merge("a");
  expect(git(dir, "status", "--porcelain")).toBe("?? one\n?? two");
});

test("copied files, setup's files and .polpo/ never land, even once they are not ignored", async () => {
  const setup = "mkdir deps; cat .env > deps/x; echo made > made; echo more >> a.txt";
  const files = { "a.txt": POEM, ".gitignore": ".env*\ndeps\n*.pem\n", ".polpo/polpo.json": "{}" };
  const p = repository(files, { setup, copy: [".env", "**/*.{pem,key}", "missing", "a.txt"] });
  writeFiles(p.dir, { ".env": "private", "conf/k.pem": "private", "a.txt": "uncommitted" });
  await p.work("a", { ".gitignore": "", "conf/app": "x", ".polpo/polpo.json": "[]", ".polpo/new": "x" });
  expect(["deps/x", "conf/k.pem", "a.txt"].map((path) => p.read("a", path))).toEqual([
    "private",
    "private",
    `${POEM}more\n`,
  ]);
  expect(await p.changes("a")).toEqual(["edited .gitignore", "created conf/app"]);
  expect(() => git(p.dir, "cat-file", "-e", git(p.dir, "hash-object", ".env"))).toThrow();
  await p.work("a", { made: "by the agent" });
  expect(await p.changes("a")).toContain("created made");
});

test("a failed setup is reported without its secrets, and leaves no checkout", async () => {
  const p = repository({}, { setup: "echo hunter2-hunter2; exit 3", redact: ["hunter2-hunter2"] });
  const result = await p.prepare("a");
  expect(result).toMatchObject({ failedSetup: { passed: false, summary: "exit code 3" } });
  expect(JSON.stringify(result)).not.toContain("hunter2");
  expect(await p.checkouts.kept()).toEqual([]);
  await expect(repository({}, { copy: ["../x"] }).prepare("a")).rejects.toThrow("settings.copyFiles");
});

test("what checks leave does not land with a later round", async () => {
  const p = repository();
  await p.work("a", { mine: "1" });
  for (const round of ["1", "2"]) {
    await p.checkouts.snapshot("a");
    await p.check("a", { "report.xml": round });
    await p.work("a", { fix: round });
    await p.prepare("a");
    expect(await p.changes("a")).toEqual(["created fix", "created mine"]);
  }
});

test("a retry starts clean, and all work that has not landed is kept and listed", async () => {
  const p = repository();
  await p.work("done", { x: "x" });
  await p.land("done");
  await p.work("failed", { first: "1" }, { attempt: "s9" });
  const dir = await p.work("failed", { second: "2\n" }, { attempt: "s10" });
  expect(existsSync(join(dir, "first"))).toBe(false);
  expect(await p.checkouts.kept()).toEqual([{ taskId: "failed", dir, refs: [expect.stringMatching(/s9$/)] }]);
  mkdirSync(join(dir, "locked/in"), { recursive: true });
  chmodSync(join(dir, "locked"), 0o555);
  const wouldFree = await p.checkouts.remove(["failed", "done"], { dryRun: true });
  expect(await p.checkouts.remove(["failed", "done"], { dryRun: false })).toEqual({ ...wouldFree, count: 1 });
  expect(readdirSync(dirname(dir))).toEqual([".scratch"]);
  const [kept] = await p.checkouts.kept();
  expect(kept?.refs.map((ref) => git(p.dir, "diff", "--name-only", `${ref}^`, ref))).toEqual(["first", "second"]);
  expect((await p.checkouts.diff("failed", undefined, 1000)).patch).toMatch(/\+2\n$/);
});

test("a diff is of the checkout or the landed commit, and is cut between lines", async () => {
  const p = repository();
  await p.work("a", { long: "line\n".repeat(100_000) });
  const live = await p.checkouts.diff("a", undefined, 300);
  expect(live).toEqual({ patch: expect.stringMatching(/^diff --git a\/long.{200,280}\+line\n$/s), truncated: true });
  expect(await p.checkouts.diff("a", changeIn((await p.land("a"))?.commit as string), 300)).toEqual(live);
});
