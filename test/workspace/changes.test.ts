import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeChanges } from "../../src/workspace/changes.js";
import { tempDir } from "../support/temp.js";

const COMMIT = "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm start";
const sh = (cwd: string, script: string) => execFileSync("sh", ["-ec", script], { cwd });

test("with git: diffs, new files, and what else changed, for a project below the repository's top", async () => {
  const root = tempDir({ "app/[é].js": "old\n", "app/sed.js": "1\n", "app/same.js": "s\n", "beside.js": "b\n" });
  sh(
    root,
    `${COMMIT}; echo c > beside.js; cd app; echo new > '[é].js'; echo 2 > sed.js; touch -t 200101010000 same.js`,
  );
  sh(join(root, "app"), "echo fresh > made.js; echo private > stray.js; mkdir .polpo; touch .polpo/x");
  const text = await describeChanges(join(root, "app"), { created: ["made.js"], edited: ["[é].js"] }, 10_000);

  expect(text).toContain("=== made.js (created) ===\nfresh");
  expect(text).toMatch(/=== \[é\].js \(edited\) ===[^=]*-old\n\+new/);
  expect(text).toMatch(/another task's.*\n- sed.js\n- stray.js \(untracked\)\n[\s\S]*-1\n\+2/);
  expect(text).not.toMatch(/same.js|beside|private|polpo/);
});

test.each([COMMIT, "git init -q", "true"])("shows contents where there is no diff, after `%s`", async (script) => {
  const dir = tempDir({ "a.js": "alpha" });
  sh(dir, script);
  expect(await describeChanges(dir, { created: [], edited: ["a.js"] }, 1000)).toContain("(edited) ===\nalpha");
});

test("shows nothing through links, or of binary files", async () => {
  const root = tempDir({ "app/.polpo/x": "hidden", "app/bin": "hidden\0", outside: "hidden" });
  const dir = join(root, "app");
  sh(dir, "ln -s ../outside a; ln -s .polpo/x b");
  const text = await describeChanges(dir, { created: ["a", "b", "bin", "gone", "../outside"], edited: [] }, 1000);
  expect(text).not.toContain("hidden");
  expect(text).toContain("gone (created) ===\n(no longer there)");
});

test("a large file hides no other, and is cut between lines", async () => {
  const dir = tempDir({ big: "a whole line\n".repeat(10_000), small: "tiny" });
  const files = { created: ["big", "small"], edited: [] };
  expect(await describeChanges(dir, files, 1000)).toMatch(/a whole line\n\[\.\.\. cut.*\n\n=== small.*\ntiny/);
  for (const limit of [0, 10, 100, 1000]) {
    expect((await describeChanges(dir, files, limit)).length).toBeLessThanOrEqual(limit);
  }
});
