import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { tempDir } from "../../support/temp.js";

const NOBODY = 65534;
const SCRIPT = `
  import { execSync } from "node:child_process";
  import { projectPaths } from "./domain/config/paths.js";
  import { createCheckouts } from "./workspace/checkouts/index.js";
  const sh = (command, cwd) => execSync(command, { cwd, encoding: "utf8" });
  sh("git init -q app; cd app; mkdir docs; echo cache > .gitignore; echo 1 > docs/old; git add -A; git -c user.name=T -c user.email=t@example.com commit -qm Start");
  const checkouts = createCheckouts(projectPaths("app"), process.env);
  const about = { attempt: "s1", target: { id: "m", name: "m", followsHead: false }, needs: [], message: "Work" };
  const how = (taskId) => ({ taskId, copy: [], env: process.env, redact: [], timeoutMs: 30000, signal: new AbortController().signal });
  const work = { a: "mv docs/old docs/new", b: "mkdir -p cache/mod; echo x | tee mine > cache/mod/x; chmod -R a-w cache docs" };
  for (const id in work) {
    await checkouts.prepare(about, how(id));
    sh(work[id], checkouts.dirOf(id));
  }
  for (const id in work) {
    const merge = await checkouts.merge({ ...about, ...(await checkouts.snapshot(id)) }, how(id));
    console.log(sh("ls . docs", checkouts.dirOf(id)).split(/\\s+/).join(" "));
    await checkouts.putBack(id);
    await checkouts.land(id, about.target, merge);
  }
  console.log(sh("git ls-tree -r --name-only polpo/m", "app").split(/\\s+/).join(" "), await checkouts.kept());`;

// Root may write anywhere, so as root it runs as another user, from a bundle that this user can read.
test("for a user who is not root, read-only folders keep nothing from being merged, set aside or landed", () => {
  const dir = tempDir();
  chmodSync(dir, 0o777);
  buildSync({
    stdin: { contents: SCRIPT, resolveDir: join(import.meta.dirname, "../../../src") },
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
    outfile: join(dir, "main.mjs"),
    bundle: true,
    platform: "node",
    format: "esm",
  });
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const env = { PATH: process.env.PATH, HOME: dir };
  const output = execFileSync(process.execPath, ["main.mjs"], { cwd: dir, env, encoding: "utf8", ...user });
  expect(output.split("\n").map((line) => line.trim())).toEqual([
    ".: docs docs: new",
    ".: docs mine docs: new",
    ".gitignore docs/new mine  []",
    "",
  ]);
});
