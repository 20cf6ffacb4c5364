import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commitFiles, git, writeFiles } from "../../support/git.js";
import { tempDir } from "../../support/temp.js";
import { POEM, projectAt, repository, TARGET } from "./fixture.js";

function usersFiles(dir: string) {
  const paths = readdirSync(dir, { recursive: true, encoding: "utf8" }).filter(
    (path) => statSync(join(dir, path)).isFile() && !/^\.git\/(objects|(logs\/)?refs\/(heads\/)?polpo)\//.test(path),
  );
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(dir, path), "base64")]));
}

test("a dirty checkout stays the same byte for byte, no hook runs, and nobody's stash is another's", async () => {
  const p = repository({ "a.txt": POEM, staged: "0" });
  writeFiles(p.dir, { "a.txt": "stashed" });
  git(p.dir, "stash");
  writeFiles(p.dir, { "a.txt": "dirty", staged: "1", untracked: "u", ".polpo/memory.md": "m" });
  git(p.dir, "add", "staged");
  for (const name of ["core.splitIndex", "commit.gpgSign", "rerere.enabled"]) git(p.dir, "config", name, "true");
  for (const hook of ["reference-transaction", "post-index-change"]) {
    writeFiles(p.dir, { [`.git/hooks/${hook}`]: `#!/bin/sh\ntouch ${p.dir}/hooked\n` });
    chmodSync(join(p.dir, ".git/hooks", hook), 0o755);
  }
  const before = usersFiles(p.dir);
  expect(await p.checkouts.uncommitted()).toEqual(["a.txt", "staged", "untracked"]);
  const dirs = await Promise.all([p.work("a", { "a.txt": "A\n" }), p.work("b", { "a.txt": "B\n" })]);
  for (const dir of dirs) git(dir, "stash");
  for (const dir of dirs) git(dir, "stash", "pop");
  expect([p.read("a", "a.txt"), p.read("b", "a.txt"), p.read("a", "staged")]).toEqual(["A\n", "B\n", "0"]);
  await p.land("a");
  await p.merge("b");
  expect(usersFiles(p.dir)).toEqual(before);
  expect(git(p.dir, "log", "-1", "--format=%an <%ae>", "polpo/ship")).toBe("Polpo <polpo@localhost>");
});

test.each([
  ["Fix: the ~login~ page?", [], "polpo/Fix-the-login-page"],
  ["../a..b@{.lock", [], "polpo/a.b--lock"],
  ["🐙", [], "polpo/mission"],
  ["𠀀".repeat(300), [], `polpo/${"𠀀".repeat(60)}`],
  ["ship", ["polpo/SHIP", "polpo/ship-2/x"], "polpo/ship-3"],
  ["ship", ["polpo"], "polpo-2/ship"],
])("name %# gives a valid branch that is free", async (name, taken, branch) => {
  const p = repository();
  for (const other of taken) git(p.dir, "branch", other);
  expect(await p.prepare("a", { target: { ...TARGET, name } })).toEqual({ branch, base: p.start });
  expect(git(p.dir, "rev-parse", branch)).toBe(p.start);
});

test("first tasks that start together share a branch, and a mission of the same name gets another", async () => {
  const p = repository();
  await Promise.all([p.prepare("a"), p.prepare("b"), p.prepare("c", { target: { ...TARGET, id: "m2" } })]);
  expect(git(p.dir, "branch", "--format=%(refname:short)")).toBe("main\npolpo/ship\npolpo/ship-2");
});

test("a deleted branch comes back, and one that is checked out is never moved", async () => {
  const p = repository();
  await p.work("a", { x: "x" });
  const first = (await p.land("a"))?.commit;
  git(p.dir, "branch", "-D", "polpo/ship");
  await p.work("b", { y: "y" });
  const merge = await p.merge("b");
  git(p.dir, "worktree", "add", tempDir(), "polpo/ship");
  for (const _ of [1, 2])
    expect(await p.checkouts.land("b", TARGET, merge)).toMatchObject({
      branch: "polpo/ship-2",
      commit: merge.commit,
    });
  expect(git(p.dir, "rev-parse", "polpo/ship")).toBe(first);
  expect(p.subjects("polpo/ship-2")).toEqual(["Do b", "Do a", "Start"]);
});

test("the shared branch follows HEAD only once that holds all of it", async () => {
  const p = repository();
  const target = { id: "tasks", name: "tasks", followsHead: true };
  await p.work("a", { x: "x" }, { target });
  const landed = (await p.land("a", target))?.commit;
  commitFiles(p.dir, { y: "y" });
  expect(await p.prepare("b", { target })).toMatchObject({ base: landed });
  git(p.dir, "merge", "--no-edit", "polpo/tasks");
  expect(await p.prepare("c", { target })).toEqual({ branch: "polpo/tasks", base: git(p.dir, "rev-parse", "HEAD") });
});

test("the shared branch follows HEAD after a squash or its deletion, and its old tip is kept", async () => {
  const p = repository();
  const target = { id: "tasks", name: "tasks", followsHead: true };
  const atHead = () => ({ branch: "polpo/tasks", base: git(p.dir, "rev-parse", "HEAD") });
  await p.work("a", { x: "x" }, { target });
  const squashed = (await p.land("a", target))?.commit;
  git(p.dir, "merge", "--squash", "polpo/tasks");
  git(p.dir, "commit", "-m", "Squash");
  commitFiles(p.dir, { x: "newer" });
  expect(await p.prepare("b", { target, needs: [squashed] })).toEqual(atHead());

  await p.work("b", { y: "y" }, { target });
  const dropped = (await p.land("b", target))?.commit ?? "";
  commitFiles(p.dir, { z: "z" });
  expect(await p.prepare("c", { target })).toMatchObject({ base: dropped, lacksHead: true });
  git(p.dir, "branch", "-D", "polpo/tasks");
  expect(await p.prepare("d", { target })).toEqual(atHead());
  expect(git(p.dir, "for-each-ref", "--points-at", dropped)).toContain("/former/tasks/");
  await expect(p.prepare("e", { target, needs: [dropped] })).rejects.toThrow("lacks commit");
});

test("a project may be a subfolder of a sparse, detached, linked worktree of a shallow clone", async () => {
  const origin = repository({ "app/a": "1", "lib/b": "1" });
  commitFiles(origin.dir, { "app/a": "2" });
  const [clone, linked] = [tempDir(), tempDir()];
  git(clone, "clone", "--depth=1", `file://${origin.dir}`, ".");
  git(clone, "config", "user.name", 'A "B" \\C');
  git(clone, "worktree", "add", "--detach", linked);
  git(linked, "sparse-checkout", "set", "app");
  const p = projectAt(join(linked, "app"));
  const dir = await p.work("a", { a: "3", "../lib/b": "3", ".polpo/x": "x" });
  expect([git(dir, "log", "--format=%s"), git(dir, "config", "--local", "user.name")]).toEqual(["Change", 'A "B" \\C']);
  expect(await p.changes("a")).toEqual(["edited ../lib/b", "edited a"]);
  await p.land("a");
  expect([p.landed("app/a"), p.landed("lib/b")]).toEqual(["3", "3"]);
});

test("filters apply and a submodule that was never cloned stays as it is, also with SHA-256", async () => {
  const dir = tempDir();
  git(dir, "init", "--object-format=sha256");
  git(dir, "config", "filter.caps.clean", "tr a-z A-Z");
  git(dir, "config", "filter.caps.smudge", "tr A-Z a-z");
  const start = commitFiles(dir, { ".gitattributes": "*.big filter=caps\n", "x.big": "old" });
  git(dir, "update-index", "--add", "--cacheinfo", `160000,${start},sub`);
  git(dir, "commit", "-m", "Add a submodule");
  const p = projectAt(dir);
  const checkout = await p.work("a", { "y.big": "new" });
  expect([p.read("a", "x.big"), git(checkout, "rev-parse", "HEAD^")]).toEqual(["old", start]);
  expect(await p.changes("a")).toEqual(["created y.big"]);
  await p.land("a");
  expect([p.landed("y.big"), git(dir, "rev-parse", "polpo/ship:sub")]).toEqual(["NEW", start]);
});

test("a folder without a repository or a commit is refused with the fix, and has no kept work", async () => {
  const p = projectAt(tempDir());
  await expect(p.checkouts.uncommitted()).rejects.toMatchObject({
    code: "invalid_config",
    message: expect.stringContaining("git init"),
  });
  expect(await p.checkouts.kept()).toEqual([]);
  git(p.dir, "init");
  await expect(p.prepare("a")).rejects.toThrow("has no commit yet");
  expect(existsSync(p.checkouts.dirOf("a"))).toBe(false);
});
