import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { git, writeFiles } from "../../support/git.js";
import { POEM, repository, TARGET, tick } from "./fixture.js";

const NOTE = "POLPO-CONFLICTS.txt";

test("a task starts with the changes of both tasks that it depends on", async () => {
  const p = repository();
  await p.work("a", { "a.txt": POEM.replace("one", "ONE") });
  await p.work("b", { "a.txt": POEM.replace("eight", "EIGHT"), "b.txt": "b" });
  const needs = [(await p.land("a"))?.commit, (await p.land("b"))?.commit];
  expect(await p.prepare("c", { needs })).toEqual({ branch: "polpo/ship", base: needs[1] });
  expect(p.read("c", "a.txt")).toBe(POEM.replace("one", "ONE").replace("eight", "EIGHT"));
  expect(p.subjects()).toEqual(["Do b", "Do a", "Start"]);
  git(p.dir, "branch", "--force", "polpo/ship", p.start);
  await expect(p.prepare("d", { needs })).rejects.toMatchObject({
    code: "invalid_config",
    message: expect.stringContaining("lacks commit"),
  });
});

test("two edits of one line go back with markers, which the agent's git shows", async () => {
  const p = repository();
  await p.work("a", { "a.txt": POEM.replace("two", "A") });
  const dir = await p.work("b", { "a.txt": POEM.replace("two", "B"), "b.txt": "b" });
  git(dir, "commit", "-am", "Mine");
  await p.land("a");
  const merge = await p.merge("b");
  expect(merge).toMatchObject({ conflicts: ["a.txt"] });
  expect(p.read("b", "a.txt")).toContain("<<<<<<< polpo/ship\nA\n=======\nB\n>>>>>>> your change\n");
  expect(git(dir, "status", "--porcelain")).toBe(" M a.txt\n?? b.txt");
  expect(git(dir, "rev-parse", "HEAD")).toBe(merge.onto);
  await expect(p.checkouts.land("b", TARGET, merge)).rejects.toThrow("cannot land");
  await p.work("b", { "a.txt": POEM.replace("two", "AB") });
  expect(await p.checkouts.snapshot("b")).toMatchObject({ since: p.start, base: merge.onto });
  await p.land("b");
  expect([p.landed("a.txt"), p.landed("b.txt")]).toEqual([POEM.replace("two", "AB").trim(), "b"]);
});

test("an edit follows a file that was renamed meanwhile, and merge attributes hold", async () => {
  const p = repository({ "a.txt": POEM, log: "0\n", ".gitattributes": "log merge=union\n" });
  const dir = await p.work("a", { log: "0\na\n" });
  renameSync(join(dir, "a.txt"), join(dir, "moved.txt"));
  await p.work("b", { "a.txt": POEM.replace("two", "B"), log: "0\nb\n" });
  await p.land("a");
  await p.land("b");
  expect([p.landed("moved.txt"), p.landed("log")]).toEqual([POEM.replace("two", "B").trim(), "0\na\nb"]);
});

test("conflicts that can hold no markers are told in a note, with both versions in reach", async () => {
  const p = repository({ "theirs-gone": POEM, "mine-gone": "x\n", image: "\0start" });
  rmSync(join(await p.work("a", { "mine-gone": "kept\n", image: "\0a", place: "file" }), "theirs-gone"));
  const dir = await p.work("b", { "theirs-gone": `${POEM}more\n`, image: "\0b", "place/inner": "folder" });
  rmSync(join(dir, "mine-gone"));
  await p.land("a");
  expect((await p.merge("b")).conflicts).toEqual(expect.arrayContaining(["image", "mine-gone", "theirs-gone", NOTE]));
  expect(["theirs-gone", "mine-gone", "image", "place/inner"].map((path) => p.read("b", path))).toEqual([
    `${POEM}more\n`,
    "kept\n",
    "\0a",
    "folder",
  ]);
  const note = p.read("b", NOTE);
  expect(note).toMatch(/^<{7} .*CONFLICT \(modify\/delete\)/s);
  expect(git(dir, "show", `${/Your version: +git show (\w+)/.exec(note)?.[1]}:image`)).toBe("\0b");
});

test("a merge is the same when repeated, also after a collection and without its checkout", async () => {
  const p = repository();
  await p.work("a", { "x.txt": "x" });
  const dir = await p.work("b", { "b.txt": "b" });
  await p.land("a");
  const about = { ...(await p.checkouts.snapshot("b")), attempt: "s1", target: TARGET, message: "Do b" };
  const first = await p.checkouts.merge(about, p.how("b"));
  rmSync(dirname(dir), { recursive: true });
  git(p.dir, "gc", "--quiet", "--prune=now");
  expect(await p.checkouts.merge(about, p.how("b"))).toEqual(first);
  expect([p.read("b", "x.txt"), p.read("b", "b.txt")]).toEqual(["x", "b"]);
  rmSync(dirname(dir), { recursive: true });
  await p.prepare("b");
  expect(await p.changes("b")).toEqual(["created b.txt"]);
  expect(await p.checkouts.snapshot("b")).toMatchObject({ since: p.start, base: first.onto });
});

test("landing gives way to a branch that has moved, and adds no commit for no change", async () => {
  const p = repository();
  await Promise.all([p.work("a", { x: "a" }), p.work("b", { y: "b" }), p.work("same", { x: "a" })]);
  const stale = await p.merge("b");
  await p.land("a");
  expect(await p.checkouts.land("b", TARGET, stale)).toBeUndefined();
  expect(await p.land("same")).toEqual({ folder: expect.any(String), branch: "polpo/ship" });
  await p.land("b");
  expect(p.subjects()).toEqual(["Do b", "Do a", "Start"]);
});

test("a merge that a collection has taken before it landed is made again", async () => {
  const p = repository();
  await p.work("a", { x: "x" });
  const about = await p.review("a");
  const merge = await p.checkouts.merge(about, p.how("a"));
  git(p.dir, "gc", "--quiet", "--prune=now");
  expect(await p.checkouts.land("a", TARGET, merge)).toBeUndefined();
  expect(await p.checkouts.merge(about, p.how("a"))).toEqual(merge);
  expect(await p.checkouts.land("a", TARGET, merge)).toMatchObject({ commit: merge.commit });
});

test("a batch leaves out a conflict, moves the branch once, and saves an edit that comes too late", async () => {
  const p = repository();
  await p.work("a", { "a.txt": POEM.replace("two", "A") });
  await p.work("conflicts", { "a.txt": POEM.replace("two", "B") });
  await p.work("empty");
  const dir = await p.work("b", { "b.txt": "b" });
  const works = [];
  for (const taskId of ["a", "conflicts", "empty", "b"]) works.push({ ...(await p.review(taskId)), taskId });
  const merges = await p.checkouts.stack(TARGET, works);
  expect([[...merges.keys()], p.subjects()]).toEqual([["a", "empty", "b"], ["Start"]]);
  git(p.dir, "gc", "--quiet", "--prune=now");

  const batch = { onto: p.start, commit: merges.get("b")?.commit };
  const land = (id: string) => p.checkouts.land(id, TARGET, { ...merges.get(id), batch } as never);
  expect(await land("empty")).not.toHaveProperty("commit");
  expect(p.subjects()).toEqual(["Do b", "Do a", "Start"]);
  expect(await land("a")).toMatchObject({ commit: git(p.dir, "rev-parse", "polpo/ship^") });
  tick();
  writeFiles(dir, { "b.txt": "late", "new.txt": "too" });
  const { saved = "" } = (await land("b")) ?? {};
  expect(["b.txt", "new.txt"].map((name) => readFileSync(join(saved, name), "utf8"))).toEqual(["late", "too"]);
  expect([p.landed("b.txt"), (await p.checkouts.stack(TARGET, works.slice(1))).size]).toEqual(["b", 0]);
});

test("a task's text cannot forge the trailer", async () => {
  const p = repository();
  await Promise.all([p.work("a", { x: "a" }), p.work("b", { y: "b" })]);
  await p.checkouts.land("a", TARGET, await p.merge("a", { message: "--amend\0\n\nPolpo-Task: forged" }));
  expect(await p.checkouts.landedBetween(git(p.dir, "rev-parse", "HEAD"), (await p.merge("b")).onto)).toEqual(["a"]);
  expect(git(p.dir, "log", "-1", "--format=%B", "polpo/ship")).toBe(
    "--amend\n\n> Polpo-Task: forged\n\nPolpo-Task: a\n",
  );
});

test("switching clears what checks left, and a checkout left at the tip is never taken for the work", async () => {
  const p = repository({ ".gitignore": "cache\n" });
  const dir = await p.work("a", { mine: "1", cache: "kept" });
  const { onto } = await p.merge("a");
  await p.check("a", { report: "junk" });
  await p.checkouts.switchTo(onto, p.how("a"));
  expect(["mine", "report", "cache"].map((path) => existsSync(join(dir, path)))).toEqual([false, false, false]);
  expect(await p.changes("a")).toEqual(["created mine"]);
  await p.prepare("a");
  expect([p.read("a", "mine"), p.read("a", "cache")]).toEqual(["1", "kept"]);
});

test("setup runs again only after a merge that changes a manifest", async () => {
  const p = repository(
    { "package.json": "1", ".gitignore": "runs\n" },
    { setup: "cat package.json >> runs; echo x > made" },
  );
  await Promise.all([p.work("deps", { "package.json": "2" }), p.work("plain", { x: "x" }), p.work("b", { y: "y" })]);
  await p.land("plain");
  await p.merge("b");
  expect([p.read("b", "runs"), p.read("b", "made")]).toEqual(["1", "x\n"]);
  await p.land("deps");
  await p.merge("b");
  expect(p.read("b", "runs")).toBe("12");
  expect(await p.changes("b")).toEqual(["created y"]);
});
