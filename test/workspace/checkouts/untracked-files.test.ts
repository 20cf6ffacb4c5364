import { execSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, writeFiles } from "../../support/git.js";
import { repository, TARGET, tick } from "./fixture.js";

const files = { ".gitignore": "build/\nnode_modules/\n" };

test("ignored and check-made files are set aside, come back, and are saved if a check names them", async () => {
  const p = repository(files, { named: ["build/*.md", "a.txt"] });
  const dir = await p.work("a", { "a.txt": "a", "build/audit.md": "audit", "node_modules/x": "x" });
  const about = { ...(await p.checkouts.snapshot("a")), attempt: "s1", target: TARGET, message: "Do a" };
  await p.check("a", { "made.txt": "made" });
  const merge = await p.checkouts.merge(about, p.how("a"));
  expect(merge.untracked).toEqual(["build/audit.md", "made.txt"]);
  expect([existsSync(join(dir, "build")), p.read("a", "node_modules/x")]).toEqual([false, "x"]);

  await p.checkouts.putBack("a");
  expect([p.read("a", "build/audit.md"), p.read("a", "made.txt")]).toEqual(["audit", "made"]);
  await p.checkouts.switchTo(merge.commit, p.how("a"));
  const { saved = "" } = (await p.checkouts.land("a", TARGET, merge)) ?? {};
  expect(readFileSync(join(saved, "build/audit.md"), "utf8")).toBe("audit");
  expect([join(saved, "a.txt"), dir, `${dir}.aside`].filter(existsSync)).toEqual([]);
});

test("what setup made stays, and setup runs again for a manifest that the agent changed", async () => {
  const p = repository(files, { setup: "mkdir -p build; echo ran >> build/log" });
  await p.work("a", { "package.json": "{}", "build/own.js": "own" });
  expect(await p.merge("a")).toMatchObject({ untracked: ["build/own.js"], isSetUpAnew: true });
  expect(p.read("a", "build/log")).toBe("ran\nran\n");
});

test("an ignored file lands if the agent added it to git, also after a merge, but a copied file never does", async () => {
  const setup = "mkdir lib node_modules; echo x > lib/built; echo x > node_modules/x";
  const p = repository({ ".gitignore": "lib/\n.env\nnode_modules\n" }, { setup, copy: [".env"] });
  writeFiles(p.dir, { ".env": "private" });
  const dir = await p.work("a", { "src/lib/util.js": "x", "lib/own.js": "x", "lib/scratch": "x" });
  git(dir, "add", "--force", "src", "lib/own.js", ".env", "node_modules");
  git(dir, "commit", "-m", "Work");
  await p.work("b", { other: "x" });
  await p.land("b");
  await p.merge("a");
  await p.work("a", { fix: "x" });
  expect(await p.changes("a")).toEqual(["created fix", "created lib/own.js", "created src/lib/util.js"]);
  await p.land("a");
  expect(p.landed("src/lib/util.js")).toBe("x");
});

test("what git clean took of setup's and the copied files is made again before the checks", async () => {
  const p = repository(
    { ".gitignore": "build/\n.env\n" },
    { setup: "mkdir -p build; cat .env > build/env", copy: [".env"] },
  );
  writeFiles(p.dir, { ".env": "private" });
  const dir = await p.work("a");
  git(dir, "clean", "-fdx");
  writeFiles(dir, { mine: "1", "build/own": "own" });
  const about = await p.review("a");
  expect(about.changes.map(({ path }) => path)).toEqual(["mine"]);
  expect([".env", "build/env"].map((path) => p.read("a", path))).toEqual(["private", "private"]);
  await p.prepare("a");
  expect(p.read("a", "build/own")).toBe("own");
});

test("checks see only what will land, and are due again at the merge only if one has seen more", async () => {
  const p = repository({ ".gitignore": "*.log\n__pycache__\ntarget\n" }, { setup: "mkdir -p tmp/cache" });
  const ignored = { "hunter2.log": "", "__pycache__/a.pyc": "", "target/.rustc_info.json": "" };
  const dir = await p.work("a", { "src/lib.rs": "", ...ignored });
  execSync("mkdir -p uploads/small src/empty; touch -d 2001-01-01 src/lib.rs", { cwd: dir });
  const listed = () => execSync("find . -name .git -prune -o -empty -print | sort | xargs", { cwd: dir }).toString();
  const whole = listed();
  const about = await p.review("a");
  expect(listed()).toBe("./src/lib.rs ./target/.rustc_info.json ./tmp/cache\n");
  expect(statSync(join(dir, "src/lib.rs")).mtime.getFullYear()).not.toBe(2001);
  const failed = await p.checkouts.duringCheck("a", async () => ({ passed: false, output: "No." }), ["hunter2.log"]);
  expect(failed.output).toMatch(/^No\.\n.*\n\n\[redacted\]\nsrc\/empty\/\nuploads\/small\/\n\n/);

  await p.checkouts.putBack("a");
  expect(listed()).toBe(whole);
  expect(await p.checkouts.merge(about, p.how("a"))).not.toHaveProperty("untracked");
  await p.prepare("a");
  await p.review("a");
  await p.checkouts.putBack("a");
  await p.check("a", {});
  expect((await p.checkouts.merge(about, p.how("a"))).untracked).toContain("hunter2.log");
});

test("setup runs before the checks if a package was changed in any way, and once for a new manifest", async () => {
  const setup =
    "mkdir -p node_modules/x/target; cd node_modules/x; for f in a target/b; do test -f $f || printf ok > $f; done";
  const p = repository({ ".gitignore": "node_modules\n*.log\n" }, { setup: `echo >> runs.log; ${setup}` });
  const edits = ["rm a", "echo no > a; touch -d 2001-01-01 a", "echo no > target/b", "touch c"];
  for (const [at, edit] of edits.entries()) {
    const id = String(at);
    const cwd = join(await p.work(id), "node_modules/x");
    tick();
    execSync(edit, { cwd });
    await p.review(id);
    expect(execSync("grep -r '' . -hc | xargs; cat a target/b", { cwd }).toString(), edit).toBe("1 1\nokok");
  }
  for (const _ of [1, 2]) {
    await p.work("manifest", { "package.json": "{}" });
    await p.review("manifest");
  }
  expect(p.read("manifest", "runs.log")).toBe("\n\n");
});

test("a folder of installed packages is named if the repository did not have it", async () => {
  const p = repository({ "fixtures/node_modules/old": "x" });
  const installed = ["fixtures/node_modules/new", "app/node_modules/a/node_modules/b", "env/pyvenv.cfg", "vendor/x"];
  await p.work("a", Object.fromEntries(installed.map((path) => [path, "x"])));
  expect((await p.review("a")).installed).toEqual(["app/node_modules", "env"]);
});

test("a patched package or copied file is made anew for the checks, in every round, and a cache is no patch", async () => {
  const setup = "test -d node_modules || { mkdir node_modules; printf shipped > node_modules/x; }";
  const p = repository({ ".gitignore": "node_modules\n.env\n" }, { setup, copy: [".env"] });
  writeFiles(p.dir, { ".env": "copied" });
  await p.work("cached", { mine: "1", "node_modules/.cache/x": "x" });
  expect(Object.keys(await p.merge("cached"))).not.toContain("isSetUpAnew");
  await p.work("a", { mine: "1", "node_modules/x": "patched", ".env": "patched" });
  const files = () => [p.read("a", ".env"), p.read("a", "node_modules/x")];
  for (const _ of [1, 2]) {
    expect(await p.merge("a")).toMatchObject({ untracked: [".env", "node_modules/x"], isSetUpAnew: true });
    expect(files()).toEqual(["copied", "shipped"]);
    await p.prepare("a");
    expect(files()).toEqual(["patched", "patched"]);
  }
});
