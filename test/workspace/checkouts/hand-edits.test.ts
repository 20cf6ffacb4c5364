import { readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, writeFiles } from "../../support/git.js";
import { repository, tick } from "./fixture.js";

test("a person's edits send the work back to review and land, without what the checks left", async () => {
  const p = repository({ "gone/x": "x", "gone/y": "y", "old/z": "z" });
  const dir = await p.work("a", { mine: "agent" });
  const about = await p.review("a");
  await p.check("a", { "report.xml": "junk" });
  tick();
  writeFiles(dir, { mine: "by hand", added: "by hand" });
  rmSync(join(dir, "gone/x"));
  renameSync(join(dir, "old"), join(dir, "new"));
  expect((await p.checkouts.diff("a", undefined, 5000)).patch).toMatch(/^(?!.*junk).*\+by hand/s);
  for (const _ of [1, 2]) await expect(p.checkouts.merge(about, p.how("a"))).rejects.toMatchObject({ how: "edited" });
  await p.land("a");
  expect(git(p.dir, "ls-tree", "-r", "--name-only", "polpo/ship")).toBe("added\ngone/y\nmine\nnew/z");
  expect(p.landed("mine")).toBe("by hand");
});

test("a file that a person adds stays work when it is sent back, and an edit in the merge queue is noticed", async () => {
  const p = repository();
  const dir = await p.work("a", { mine: "1" });
  await p.review("a");
  writeFiles(dir, { added: "by hand" });
  await p.prepare("a");
  expect(await p.changes("a")).toEqual(["created added", "created mine"]);
  const { onto } = await p.merge("a");
  tick();
  writeFiles(dir, { mine: "later" });
  await expect(p.checkouts.switchTo(onto, p.how("a"))).rejects.toMatchObject({ how: "edited" });
  expect(p.read("a", "mine")).toBe("later");
});

test("neither a check's change to a tracked file nor a filter that never repeats itself is an edit", async () => {
  const p = repository({ stamp: "0", ".gitattributes": "*.enc filter=salted\n" });
  git(p.dir, "config", "filter.salted.clean", "echo $$; cat");
  git(p.dir, "config", "filter.salted.smudge", "tail -n +2");
  await p.work("a", { "new.enc": "text" });
  const about = await p.review("a");
  await p.check("a", { stamp: "1" });
  const merge = await p.checkouts.merge(about, p.how("a"));
  expect([p.read("a", "stamp"), p.read("a", "new.enc")]).toEqual(["0", "text"]);
  const { saved = "" } = (await p.checkouts.land("a", about.target, merge)) ?? {};
  expect(readFileSync(join(saved, "stamp"), "utf8")).toBe("1");
});
