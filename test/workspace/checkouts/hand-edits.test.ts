import { EventEmitter, once } from "node:events";
import { existsSync, linkSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { projectPaths } from "../../../src/domain/config/paths.js";
import { runCommand } from "../../../src/lib/processes/command.js";
import { isAlive } from "../../../src/lib/processes/identity.js";
import { layoutOf } from "../../../src/workspace/checkouts/layout.js";
import { placeOf } from "../../../src/workspace/checkouts/record.js";
import { commandOptions, processIn } from "../../lib/processes/helpers.js";
import { git, writeFiles } from "../../support/git.js";
import { tempDir } from "../../support/temp.js";
import { repository, TARGET, tick } from "./fixture.js";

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
  tick();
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

test("what a person does while files are put back counts as theirs, and lands", async () => {
  const p = repository({ ".gitignore": "*.log\n", "out/by-check": "x", "out/stays": "x", "src/by-hand": "x" });
  const logs = Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`logs/${at}.log`, "x"]));
  const dir = await p.work("a", { mine: "agent", "out/a.log": "x", "src/a.log": "x", ...logs });
  await p.review("a");
  await p.checkouts.duringCheck("a", async () => {
    rmSync(join(dir, "out/by-check"));
    return [];
  });
  tick();
  const puttingBack = p.checkouts.putBack("a");
  while (!existsSync(join(dir, "logs"))) await setImmediate();
  expect(p.checkouts.withFilesAside()).toEqual(["a"]);
  writeFiles(dir, { mine: "by hand", added: "by hand", "src/a.log": "by hand" });
  rmSync(join(dir, "src/by-hand"));
  await puttingBack;
  expect([p.read("a", "out/a.log"), p.read("a", "src/a.log")]).toEqual(["x", "by hand"]);
  const { patch } = await p.checkouts.diff("a", undefined, 5000);
  expect(patch.match(/(?<=^diff --git a\/)\S+/gm)).toEqual(["added", "mine", "src/by-hand"]);
  expect(await p.checkouts.isUnedited("a", "s1")).toBe(false);
  await p.land("a");
  expect([p.landed("mine"), p.landed("added")]).toEqual(["by hand", "by hand"]);
});

test("a check's file that was put back is a person's only once they change it", async () => {
  const p = repository();
  const dir = await p.work("a", { mine: "agent" });
  const about = { ...(await p.checkouts.snapshot("a")), attempt: "s1", target: TARGET, message: "Do a" };
  await p.check("a", { "one.xml": "junk", "two.xml": "junk" });
  await p.checkouts.merge(about, p.how("a"));
  tick();
  await p.checkouts.putBack("a");
  tick();
  writeFiles(dir, { "two.xml": "mine" });
  await p.prepare("a");
  expect(await p.changes("a")).toEqual(["created mine", "created two.xml"]);
});

test("what a person deletes while a task waits stays theirs when a later check writes beside it", async () => {
  const p = repository({ "conftest.py": "x", stays: "x" });
  const dir = await p.work("a", { mine: "agent" });
  await p.review("a");
  await p.checkouts.putBack("a");
  tick();
  rmSync(join(dir, "conftest.py"));
  tick();
  await p.check("a", { "report.xml": "junk" });
  expect(await p.checkouts.isUnedited("a", "s1")).toBe(false);
  expect(await p.changes("a")).toEqual(["deleted conftest.py", "created mine"]);
});

test("what a check deleted is no edit after a file was put back beside it", async () => {
  const p = repository({ ".gitignore": "*.log\n", "by-check": "x" });
  const dir = await p.work("a", { mine: "agent", "a.log": "x" });
  await p.review("a");
  await p.checkouts.duringCheck("a", async () => {
    rmSync(join(dir, "by-check"));
    return [];
  });
  tick();
  await p.checkouts.putBack("a");
  expect([p.read("a", "a.log"), await p.checkouts.isUnedited("a", "s1")]).toEqual(["x", true]);
});

test("a check lasts to its end if its task is stopped first, and until the task waits if it never ends", async () => {
  const p = repository();
  const dir = await p.work("a", { mine: "agent" });
  await p.review("a");
  await p.checkouts.duringCheck("a", async () => {
    await p.checkouts.putBack("a");
    tick();
    writeFiles(dir, { "last-words": "junk" });
    return [];
  });
  expect(await p.checkouts.isUnedited("a", "s1")).toBe(true);

  await new Promise((started) => p.checkouts.duringCheck("a", () => new Promise(() => started(0))));
  writeFiles(dir, { "cut-off": "junk" });
  await p.checkouts.putBack("a");
  tick();
  writeFiles(dir, { added: "by hand" });
  await p.prepare("a");
  expect(await p.changes("a")).toEqual(["created added", "created mine"]);
});

test("a check that has outlived its supervisor cannot write as a person once the task waits", async () => {
  const p = repository();
  const dir = await p.work("a", { mine: "agent" });
  await p.review("a");
  const cwd = tempDir();
  const command = `(until [ -f go ]; do sleep 0.02; done; echo junk > '${dir}/report.xml') & echo $! > stray`;
  await runCommand(commandOptions(command, { cwd, scopeDir: join(projectPaths(p.dir).state, "checks/a-left") }));
  const stray = await processIn(cwd, "stray");
  await p.checkouts.putBack("a");
  writeFiles(cwd, { go: "" });
  await expect.poll(() => isAlive(stray)).toBe(false);
  expect(await p.checkouts.isUnedited("a", "s1")).toBe(true);
});

test("what a check deleted stays its doing when a person works beside it, though nothing was aside", async () => {
  const p = repository({ "by-check": "x" });
  const dir = await p.work("a", { mine: "agent" });
  await p.review("a");
  await p.checkouts.duringCheck("a", async () => {
    rmSync(join(dir, "by-check"));
    return [];
  });
  expect(p.checkouts.withFilesAside()).toEqual([]);
  await p.checkouts.putBack("a");
  tick();
  writeFiles(dir, { ".mine.swp": "an editor's" });
  rmSync(join(dir, ".mine.swp"));
  expect(await p.checkouts.isUnedited("a", "s1")).toBe(true);
});

test("a repository that a check made is no person's after it was put back", async () => {
  const p = repository();
  const dir = await p.work("a", { mine: "agent" });
  const about = { ...(await p.checkouts.snapshot("a")), attempt: "s1", target: TARGET, message: "Do a" };
  await p.checkouts.duringCheck("a", async () => {
    writeFiles(dir, { "clone/deep/junk": "junk" });
    git(join(dir, "clone"), "init");
    return [];
  });
  tick();
  await p.checkouts.merge(about, p.how("a"));
  await p.prepare("a");
  expect(p.read("a", "clone/deep/junk")).toBe("junk");
  expect(await p.changes("a")).toEqual(["created mine"]);
});

test("a stopped check that ends late does not cut the next one short", async () => {
  const p = repository();
  const dir = await p.work("a", { mine: "agent" });
  await p.review("a");
  const stopping = new EventEmitter();
  const stopped = p.checkouts.duringCheck("a", () => once(stopping, "end"));
  await expect.poll(() => stopping.listenerCount("end")).toBe(1);
  await p.checkouts.duringCheck("a", async () => {
    stopping.emit("end");
    await stopped;
    tick();
    writeFiles(dir, { "report.xml": "junk" });
    return [];
  });
  expect(await p.checkouts.isUnedited("a", "s1")).toBe(true);
});

test("an agent's patch to a package returns, though a package manager has linked setup's file elsewhere", async () => {
  const setup = "mkdir -p node_modules && echo stock > node_modules/x.js";
  const p = repository({ ".gitignore": "node_modules\n" }, { setup });
  const dir = await p.work("a", { mine: "agent" });
  tick();
  writeFiles(dir, { "node_modules/x.js": "patched" });
  await p.review("a");
  expect(p.read("a", "node_modules/x.js")).toBe("stock\n");
  tick();
  linkSync(join(dir, "node_modules/x.js"), join(tempDir(), "x.js"));
  await p.checkouts.putBack("a");
  expect(p.read("a", "node_modules/x.js")).toBe("patched");
});

test("a file that a sparse checkout hid is a person's to delete once they have fetched it", async () => {
  const p = repository({ ".gitignore": "*.log\n", "app/a": "x", "lib/gone": "x", "lib/stays": "x" });
  git(p.dir, "sparse-checkout", "set", "app");
  const dir = await p.work("a", { "app/a": "agent", "app/a.log": "x" });
  await p.review("a");
  await p.checkouts.putBack("a");
  tick();
  git(dir, "sparse-checkout", "add", "lib");
  rmSync(join(dir, "lib/gone"));
  expect(await p.checkouts.isUnedited("a", "s1")).toBe(false);
});

test("a second review takes a person's edits, and not what the first one's checks left", async () => {
  const p = repository();
  const dir = await p.work("a", { mine: "agent" });
  await p.review("a");
  await p.check("a", { "report.xml": "junk" });
  tick();
  writeFiles(dir, { added: "by hand" });
  expect(await p.changes("a")).toEqual(["created added", "created mine"]);
});

test("what a person does in a checkout that was stopped away from its work is saved, though the first try fails", async () => {
  const p = repository();
  const dir = await p.work("a", { mine: "agent" });
  await p.work("b", { other: "b" });
  await p.land("b");
  const about = await p.review("a");
  await p.checkouts.switchTo((await p.checkouts.merge(about, p.how("a"))).onto, p.how("a"));
  await p.checkouts.putBack("a");
  tick();
  writeFiles(dir, { "a.txt": "by hand", added: "by hand" });
  const obstacle = `${placeOf(layoutOf(projectPaths(p.dir), process.env), "a")}.saved`;
  writeFileSync(obstacle, "");
  await expect(p.checkouts.merge(about, p.how("a"))).rejects.toThrow(".saved");
  rmSync(obstacle);
  const { saved = "" } = (await p.checkouts.land("a", TARGET, await p.checkouts.merge(about, p.how("a")))) ?? {};
  expect(git(p.dir, "ls-tree", "--name-only", "polpo/ship")).toBe("a.txt\nmine\nother");
  const files = readdirSync(saved).map((name) => `${name}: ${readFileSync(join(saved, name), "utf8")}`);
  expect(files).toEqual(["a.txt: by hand", "added: by hand"]);
});
