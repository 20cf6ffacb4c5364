import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commitFiles, git, writeFiles } from "../../support/git.js";
import { POEM, repository, tick } from "./fixture.js";

const SUBMODULE = ["-c", "protocol.file.allow=always", "submodule", "--quiet"];

function withSubmodule(library = repository({ "rate.txt": POEM, old: "x" }), options = {}) {
  const p = repository(undefined, options);
  git(p.dir, ...SUBMODULE, "add", library.dir, "vendor");
  git(p.dir, ...SUBMODULE, "update", "--init", "--recursive");
  commitFiles(p.dir);
  const clone = join(p.dir, "vendor");
  const pinned = () => git(p.dir, "rev-parse", "polpo/ship:vendor");
  return { ...p, library, clone, pinned, inside: (path: string) => git(clone, "show", `${pinned()}:${path}`) };
}

test("nested submodules are filled from the user's clones, and a change in one lands as a commit there", async () => {
  const library = repository({ "rate.txt": "old\n", old: "x" });
  git(library.dir, ...SUBMODULE, "add", repository({ deep: "1" }).dir, "inner");
  commitFiles(library.dir);
  const p = withSubmodule(library);
  rmSync(library.dir, { recursive: true });
  const dir = await p.work("a");
  expect([p.read("a", "vendor/inner/deep"), git(dir, "status", "--porcelain")]).toEqual(["1", ""]);
  writeFiles(dir, { "vendor/rate.txt": "new\n", "vendor/inner/deep": "2" });
  rmSync(join(dir, "vendor/old"));
  const about = await p.review("a");
  expect(about.changes.map(({ path }) => path)).toEqual(["vendor/inner/deep", "vendor/old", "vendor/rate.txt"]);
  expect(await Promise.all([about.before("vendor/inner/deep"), about.after("vendor/inner/deep")])).toEqual(["1", "2"]);
  await p.check("a", { "vendor/report": "junk" });
  expect((await p.checkouts.diff("a", undefined, 5000)).patch).toMatch(/\+\+\+ b\/vendor\/rate.txt.*\+new/s);
  const landing = await p.checkouts.land("a", about.target, await p.checkouts.merge(about, p.how("a")));
  expect(landing?.unpushed?.map(({ dir }) => dir)).toEqual([join(p.clone, "inner"), p.clone]);
  git(p.clone, "gc", "--quiet", "--prune=now");
  expect(git(p.clone, "ls-tree", "--name-only", p.pinned())).toBe(".gitmodules\ninner\nrate.txt");
  expect([p.inside("rate.txt"), git(p.dir, "status", "--porcelain")]).toEqual(["new", ""]);
});

test("two tasks' changes in one submodule are merged, or go back with markers", async () => {
  const p = withSubmodule();
  const edit = (id: string, word: string) => p.work(id, { "vendor/rate.txt": POEM.replace(word, id.toUpperCase()) });
  await Promise.all([edit("a", "one"), edit("b", "eight"), edit("c", "one")]);
  await p.land("a");
  await p.land("b");
  expect(p.inside("rate.txt")).toBe(POEM.replace("one", "A").replace("eight", "B").trim());
  expect((await p.merge("c")).conflicts).toEqual(["vendor/rate.txt"]);
  expect(p.read("c", "vendor/rate.txt")).toMatch(/^<{7}.*A\n={7}\nC\n.*B\n$/s);
});

test("a submodule that the agent moves to a fetched commit lands at that commit, and a person's edit counts", async () => {
  const p = withSubmodule();
  const newer = commitFiles(p.library.dir, { added: "x" });
  const inner = join(await p.work("a"), "vendor");
  git(inner, "pull", "--quiet", p.library.dir, "main");
  await p.land("a");
  expect([p.pinned(), p.inside("added")]).toEqual([newer, "x"]);

  const dir = await p.work("b", { "vendor/added": "agent" });
  const about = await p.review("b");
  tick();
  writeFiles(dir, { "vendor/added": "by hand" });
  await expect(p.checkouts.merge(about, p.how("b"))).rejects.toMatchObject({ how: "edited" });
});

test("without a clone of the user's, setup may fetch a submodule, and a change in it holds the task", async () => {
  const p = withSubmodule(undefined, { setup: `git ${SUBMODULE.join(" ")} update --init; echo x > vendor/built` });
  git(p.dir, ...SUBMODULE, "deinit", "vendor");
  const dir = await p.work("a", { mine: "1" });
  expect(await p.changes("a")).toEqual(["created mine"]);
  await p.work("a", { "vendor/rate.txt": "new" });
  await expect(p.changes("a")).rejects.toThrow(/submodule vendor.*git submodule update --init/);
  expect(await p.checkouts.remove(["a"], { dryRun: false })).toMatchObject({ count: 0 });
  expect(existsSync(join(dir, "vendor/old"))).toBe(true);
  git(p.dir, ...SUBMODULE, "update", "--init");
  await p.land("a");
  expect(git(p.clone, "diff", "--name-only", "HEAD", p.pinned())).toBe("rate.txt");
});

test("a submodule that the user clones while a task works is not taken for emptied", async () => {
  const p = withSubmodule();
  git(p.dir, ...SUBMODULE, "deinit", "vendor");
  await p.work("a", { "vendor/new": "1" });
  git(p.dir, ...SUBMODULE, "update", "--init");
  expect(await p.changes("a")).toEqual(["created vendor/new"]);
});

test("a secret is found in a submodule's change too", async () => {
  const p = withSubmodule();
  await p.work("a", { "vendor/rate.txt": "Zq81xK3vT09pLm" });
  const found = await p.checkouts.filesWithSecrets(await p.checkouts.snapshot("a"), ["Zq81xK3vT09pLm"]);
  expect(found).toEqual(["vendor/rate.txt"]);
});
