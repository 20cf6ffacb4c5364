import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { isForOneTask, outdates } from "../../../src/workspace/checkouts/setup-inputs.js";
import { writeFiles } from "../../support/git.js";
import { tempDir } from "../../support/temp.js";
import { projectAt, repository, TARGET, tick } from "./fixture.js";

const FILES = {
  ".gitignore": "node_modules\ndist\n*.log\n.env\n__pycache__\n",
  "package-lock.json": "{}",
  "src/a.js": "a",
  "src/b.js": "b",
  "tools/install.sh": "mkdir -p node_modules/dep node_modules/empty; echo dep > node_modules/dep/index.js",
};
const INSTALL = "cat package-lock.json; sh tools/install.sh";
/** Every file and folder with its mode, and what the files hold. */
const STATE = `find . -path ./.git -prune -o -printf '%p %m %l\\n' | sort; grep -r . --exclude-dir=.git | sort
  git status --short; git stash list; git for-each-ref --format='%(refname)'; git config --local user.agent; ls .git/hooks; true`;

const sh = (cwd: string, script: string) =>
  execFileSync("sh", ["-c", script], { cwd, encoding: "utf8", stdio: "pipe" });

function project(setup: string, files = {}, copy: string[] = []) {
  const log = join(tempDir(), "setups");
  const options = { setup: `echo >> ${log}; ${setup}`, sandbox: false as const, copy };
  const p = repository({ ...FILES, ...files }, options);
  return {
    ...p,
    setups: () => readFileSync(log).length,
    /** Lands a task that does this, with a check that does that. Resolves with the folder that it had. */
    async run(id: string, agent: string, check = "true") {
      const dir = await p.work(id);
      sh(dir, agent);
      const work = await p.review(id);
      await p.checkouts.duringCheck(id, async () => [sh(dir, check)]);
      await p.checkouts.land(id, TARGET, await p.checkouts.merge(work, p.how(id)));
      return dir;
    },
    /** What the next task finds, and what it would find in a checkout that is made afresh. */
    async next() {
      const dir = await p.work("next");
      const setups = readFileSync(log).length;
      const fresh = await projectAt(p.dir, { ...options, mayReuse: false }).work("fresh");
      return { dir, setups, found: sh(dir, STATE), fresh: sh(fresh, STATE) };
    },
  };
}

test("the next task gets the same folder and packages, and nothing else of the last one's", async () => {
  const p = project(INSTALL);
  const agent = `echo 1 > junk.log; mkdir -p dist/x void .git/hooks; echo 1 > dist/x/y; touch .git/hooks/pre-commit
    echo 2 > src/a.js; git stash -q; git branch mine; git config user.agent 1; echo new > src/new.js; chmod 444 src/b.js src/new.js`;
  const check = `echo 1 > left-by-check; echo 3 > src/a.js; mkdir -p node_modules/.cache; echo 1 > node_modules/.cache/x
    echo 1 > node_modules/dep/extra.js; echo 1 > node_modules/empty/x; ln -s / root`;
  const first = await p.run("a", agent, check);
  await p.run("b", "git rm -q src/b.js");
  const { dir, setups, found, fresh } = await p.next();
  expect([dir, setups, found]).toEqual([first, 1, fresh]);
  expect(found).toContain("src/new.js:new");
  expect(await p.changes("next")).toEqual([]);
});

test.each([
  [
    "changes a package and hides its time",
    "f=node_modules/dep/index.js; cp -p $f t.log; echo bad > $f; touch -r t.log $f",
  ],
  [
    "does so through a hard link",
    "f=node_modules/dep/index.js; cp -p $f t.log; ln $f $HOLD; echo bad > $f; touch -r t.log $f",
  ],
  [
    "plants a cache through a hard link",
    "mkdir __pycache__; echo 1 > $HOLD; touch -d 2001-01-01 $HOLD; ln $HOLD __pycache__/x",
  ],
  ["moves a folder to a cache's place", "mv src __pycache__"],
  ["deletes a package", "rm -r node_modules/dep"],
  ["deletes a folder of setup's", "rmdir node_modules/empty"],
  ["moves a folder", "mv src dist"],
  ["changes a folder's mode", "chmod 700 src"],
])("nothing is left of a check that %s", async (_, check) => {
  const p = project(INSTALL);
  await p.run("a", "echo 1 > one", `HOLD=${join(tempDir(), "link")}; ${check}`);
  const { found, fresh } = await p.next();
  expect(found).toBe(fresh);
});

test.each([
  ["the lock file", INSTALL, "echo 1 > package-lock.json"],
  ["a script that it runs", INSTALL, "echo '; echo 2 > node_modules/two' >> tools/install.sh"],
  ["a source that it builds", "mkdir -p dist; cd src; cp a.js ../dist", "echo 2 > src/a.js"],
  ["a source that it installs", "mkdir -p node_modules; cd src; cp a.js ../node_modules", "echo 2 > src/a.js"],
  ["the files of a folder that it builds", "mkdir -p dist; cp -r s?c dist", "mkdir src/deep; echo c > src/deep/c.js"],
  [
    "a file that its build looks for",
    "mkdir dist; cat src/a.js src/a.j$(echo s)on > dist/a; true",
    "echo 1 > src/a.json",
  ],
  ["a file that it takes from git", "mkdir node_modules; git archive HEAD | tar xC node_modules", "echo 2 > src/a.js"],
  ["the commit that it notes", "git rev-parse HEAD > .env", "echo 1 > one"],
])("setup runs again once a task has changed %s", async (_, setup, agent) => {
  const p = project(setup);
  const first = await p.run("a", agent);
  const before = p.setups();
  const { dir, setups, found, fresh } = await p.next();
  expect([setups, found, dir === first]).toEqual([before + 1, fresh, false]);
});

test("a change that keeps a file's size and time is undone in a folder that has long been quiet", async () => {
  const p = project(INSTALL, { "one/same": "1", "two/same": "2" });
  const dir = await p.run("a", "echo 1 > first");
  const isQuiet = () => Date.now() - statSync(join(dir, "src")).ctimeMs > 2100;
  await expect.poll(isQuiet).toBe(true);
  const check = `cp -p src/a.js t.log; printf x > src/a.js; touch -r t.log src/a.js; chmod 444 src/b.js
    mv one x; mv two one; mv x two`;
  await p.run("b", "echo 2 > second", check);
  const { setups, found, fresh } = await p.next();
  expect([setups, found]).toEqual([1, fresh]);
});

test("what setup made for one task, or from a copied file that has changed, is not given to another", async () => {
  const own = project("sh setup.py", { "setup.py": "echo $POLPO_PORT > .env" });
  await own.run("a", "echo 1 > one");
  expect((await own.next()).setups).toBe(2);

  const p = project(`git config core.hooksPath hooks; ${INSTALL}`, {}, [".env"]);
  writeFiles(p.dir, { ".env": "A=1" });
  await p.run("a", "echo 1 > one");
  await p.run("b", "echo 2 > two");
  expect(p.setups()).toBe(1);
  tick();
  writeFileSync(join(p.dir, ".env"), "A=2");
  expect((await p.next()).found).toContain(".env:A=2");
});

test.each([
  ["a setting", "git config core.hooksPath .husky/_", "hookspath=.husky/_"],
  ["a hook", "mkdir .git/hooks; echo lint > .git/hooks/pre-push; chmod +x .git/hooks/pre-push", "pre-push:lint"],
  ["a link to a hook", "mkdir .git/hooks; ln -s ../../src/a.js .git/hooks/pre-push", "../../src/a.js"],
  ["a link to its hooks", "ln -s ../src .git/hooks", "../src"],
  ["an ignore rule", "echo mine >> .git/info/exclude", "exclude:mine"],
])("the next task has %s that setup put in .git, and nothing that an agent put there", async (_, setup, sign) => {
  const p = project(`${setup}; ${INSTALL}`);
  const agent = `git config core.hooksPath evil; rm -rf .git/hooks; mkdir .git/hooks
    echo evil | tee .git/hooks/pre-push .git/hooks/pre-commit >> .git/info/exclude`;
  const state = `git config --local --list; cd .git; find hooks info -printf '%p %m %l\\n' | sort; grep -r . hooks info | sort`;
  const first = await p.work("a");
  const fresh = sh(first, state);
  await p.run("a", `${agent}; echo 1 > one`);
  await p.run("b", `${agent}; echo 2 > two`);
  const dir = await p.work("c");
  expect([dir, p.setups(), sh(dir, state)]).toEqual([first, 1, fresh]);
  expect(fresh).toContain(sign);
});

test.each([
  ["an object", "echo 1 | git hash-object -w --stdin"],
  ["a large hook", "mkdir .git/hooks; head -c 2000000 /dev/zero > .git/hooks/pre-push"],
  ["a pipe", "mkfifo .git/info/pipe"],
])("a setup that puts %s in .git runs for each task", async (_, setup) => {
  const p = project(`${setup}; ${INSTALL}`);
  await p.run("a", "echo 1 > one");
  await p.work("b");
  expect(p.setups()).toBe(2);
});

test("a setup whose result lies outside the checkout runs for each task, at a path of its own", async () => {
  const p = project("cat package-lock.json");
  const first = await p.run("a", "echo 1 > one");
  expect([(await p.work("b")) === first, p.setups()]).toEqual([false, 2]);
});

test("without access times, only a plain install is shared", () => {
  const isShared = (command) => !isForOneTask(tempDir(), { command, hasBuilt: false, hasLeftAny: true });
  const plain = ["npm ci", "(cd ../.. && pnpm install --frozen-lockfile) && cargo fetch --locked"];
  expect([...plain, ".venv/bin/pip install .", "npm ci; make", "npm install ./lib"].filter(isShared)).toEqual(plain);
});

test.each(["", "apps/web"])("setup's paths are from the project's folder, here %j", (prefix) => {
  const isOutdatedBy = (added, command, read, hasBuilt) => {
    const reads = { files: new Set([join(prefix, read)]), folders: new Set<string>(), hasAskedGit: false };
    return outdates({ command, reads, hasBuilt, hasLeftAny: true }, [[join(prefix, added), "100644 1", ""]], prefix);
  };
  expect([
    isOutdatedBy("build.config.js", "npm run build", "src/a.js", true),
    isOutdatedBy("local.cfg", "npm ci; cp local.cfg .env || true", "package.json", false),
    isOutdatedBy("one", "sh install.sh .", "install.sh", false),
  ]).toEqual([true, true, false]);
});

test("agents with different variables each keep their spare", async () => {
  const p = project(INSTALL);
  const first = await p.run("a", "echo 1 > one");
  const other = { ...p.how("b"), env: { ...p.how("b").env, OTHER: "1" } };
  await p.checkouts.prepare({ attempt: "s1", target: TARGET, needs: [] }, other);
  expect([await p.work("c"), p.setups()]).toEqual([first, 2]);
});

test("a new file beside setup's own script does not have it run again", async () => {
  const p = project("sh install.sh", { "install.sh": "mkdir node_modules; touch node_modules/dep done.log" });
  await p.run("a", "echo 1 > one");
  expect((await p.next()).setups).toBe(1);
});

test("files that setup changed or left unignored are there again, and still no part of the work", async () => {
  const p = project("echo changed > package-lock.json; echo made > made.txt");
  await p.run("a", "echo 1 > src/one");
  const { setups, found, fresh } = await p.next();
  expect([setups, found, await p.changes("next")]).toEqual([1, fresh, []]);
});

test("new attributes, and a checkout that a person may have open, lead to a fresh one", async () => {
  const p = project(INSTALL, { "c.txt": "c\n" });
  await p.run("a", "echo '*.txt eol=crlf' > .gitattributes");
  const seen = await p.work("b", { one: "1" });
  expect(p.read("b", "c.txt")).toBe("c\r\n");
  await p.checkouts.putBack("b");
  await p.land("b");
  expect(existsSync(seen)).toBe(false);
});

test("a task that is reopened gets its former folder unless another has it, and no spare outlasts its supervisor", async () => {
  const p = project(INSTALL);
  const [first, second] = [await p.work("a", { one: "1" }), await p.work("b", { two: "2" })];
  const [root, folder] = [dirname(first), (await p.land("a"))?.folder];
  await p.land("b");
  expect(await p.work("a", { one: "2" }, { folder })).toBe(first);
  expect(await p.work("b", { two: "3" }, { folder })).toBe(second);
  await p.land("a");
  await p.land("b");
  await p.checkouts.close();
  expect(readdirSync(root).filter((name) => ![".scratch", ".project.json"].includes(name))).toEqual([]);

  expect(await p.work("a", {}, { folder })).toBe(first);
  // As a kill leaves one.
  renameSync(join(root, "a"), join(root, `.spare-${basename(first)}`));
  const third = await projectAt(p.dir).work("c");
  expect(existsSync(first)).toBe(false);

  renameSync(join(root, "c"), join(root, `.spare-${basename(third)}`));
  const none = async () => undefined;
  await projectAt(p.dir).checkouts.prune({ before: 0, task: none, branch: none }, { dryRun: false, unlanded: false });
  expect(existsSync(third)).toBe(false);
});
