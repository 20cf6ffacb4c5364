import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { hasSandbox } from "../../support/sandbox.js";
import { tempDir } from "../../support/temp.js";
import { PLACES, reviewed, sh } from "./fixture.js";

const START = { base: "start" as const, take: [] };
const WORK = { base: "work" as const, take: [] };
const SHOW = "grep -r . --exclude-dir=.git --exclude=.gitignore | sort | xargs; find . -type d -empty ! -path '*.git*'";
const STATE = "find . ! -path '*/.git/*' ! -path './.polpo*' ! -type d -printf '%p %C@ %s\\n' | sort";

test.each(PLACES)("trees are mixed from the start and the work in %s, which stays as it is", async (place) => {
  const { dir, paths, print, run, snapshots } = await reviewed(place, {
    files: { ".gitignore": "*.ini\n", code: "1", "t/old": "1", "t/gone": "1", was: "file" },
    setup: "echo 1 > local.ini",
    work: "echo 2 > code; echo 2 > t/old; rm t/gone was; mkdir -p new/deep was; echo 2 | tee t/new new/deep/x was/x",
  });
  const before = sh(dir, STATE);
  const take = ["t/old", "t/gone", "t/new"];
  expect(await print({ base: "start", take }, SHOW)).toBe("code:1 local.ini:1 t/new:2 t/old:2 was:file");
  await snapshots.close("t", async () => ({ hasEnded: false }));
  expect(await print({ base: "work", take, write: { code: "3" } }, SHOW)).toBe(
    "code:3 local.ini:1 new/deep/x:2 t/gone:1 t/old:1 was/x:2",
  );
  const after = [{ type: "script" as const, command: "cp code built" }];
  expect(await print({ ...START, after }, "cat built")).toBe("1");

  const copy = await print(WORK, "echo 4 | tee code local.ini > t/old; rm -r new; pwd");
  expect([existsSync(copy ?? "."), sh(dir, STATE)]).toEqual([place === "a checkout", before]);
  expect(await print(WORK, SHOW)).toBe("code:2 local.ini:1 new/deep/x:2 t/new:2 t/old:2 was/x:2");
  expect(readdirSync(join(paths.state, "checks"))).toEqual([]);
  expect((await run(WORK, "git ls-files --error-unmatch code"))?.passed).toBe(place !== "a plain folder");
});

test.each(PLACES.slice(0, 2))("in %s, a copy has the packages, whose links lead to the copy", async (place) => {
  const { dir, print } = await reviewed(place, {
    files: { ".gitignore": "node_modules\n", "app/index.js": "module.exports = 'old';", "shared.txt": "shared" },
    prefix: "app",
    setup: `cd ..; mkdir -p node_modules/dep node_modules/@me; ln -s ../../app node_modules/@me/app
      ln -s "$PWD/app" node_modules/absolute; echo "module.exports = 'dep';" > node_modules/dep/index.js`,
    work: "sed -i s/old/new/ index.js",
  });
  const command = `node -p "['dep', '@me/app', 'absolute'].map(require).join()"; cat ../shared.txt
    { echo harmed > ../node_modules/dep/index.js; } 2> /dev/null`;
  for (const sandbox of [undefined, false as const])
    expect(await print(START, command, { sandbox })).toMatch(/^dep,old,old\nshared/);
  expect(sh(dir, "cat ../node_modules/dep/index.js")).toContain("'dep'");
});

test.each(PLACES.slice(0, 2))("in %s, no build of the work decides a check of the start", async (place) => {
  const { print } = await reviewed(place, {
    files: {
      ".gitignore": "dist\napp\n__pycache__\n*.tsbuildinfo\ntarget\n",
      "build/script": "source",
      Makefile: "app: code\n\t@cp code app\n",
      code: "old",
    },
    setup:
      "make; mkdir -p target/deps target/incremental; touch target/.rustc_info.json target/deps/dep.rlib target/incremental/x",
    work: "printf new > code; make; mkdir dist __pycache__; touch dist/new.js __pycache__/a.pyc a.tsbuildinfo",
  });
  const command = "make; cat app; echo; find build dist __pycache__ *info target/* 2> /dev/null | xargs";
  expect(await print(START, command)).toBe("old\nbuild build/script target/deps target/deps/dep.rlib");
});

test("there is no tree without the start's content, and an interrupted check leaves no copy", async () => {
  const { paths, run, snapshots } = await reviewed("a plain folder", { files: { ".env": "A=1" }, work: "echo > .env" });
  expect(await run(START, "true")).toBeUndefined();

  const [abort, scopes] = [new AbortController(), join(paths.state, "checks")];
  const running = run(WORK, "sleep 100", { signal: abort.signal });
  await vi.waitFor(() => expect(readdirSync(scopes)).toHaveLength(2), { timeout: 20_000 });
  abort.abort();
  await expect(running).rejects.toMatchObject({ code: "aborted" });
  expect(readdirSync(scopes)).toEqual([]);

  await snapshots.drop(["t"], { dryRun: false });
  expect(await run(WORK, "true")).toBeUndefined();
});

test.runIf(hasSandbox)("a copy shows nothing that the sandbox hides", async () => {
  const files = { ".ssh/id": "secret", ".netrc": "secret", code: "old" };
  const { dir, print } = await reviewed("a plain folder", { files, work: "echo new > code" });
  const env = { PATH: process.env.PATH ?? "", HOME: dir, XDG_CACHE_HOME: tempDir() };
  expect(await print(START, "cat .ssh/id .netrc code 2> /dev/null", { env })).toBe("old");
});
