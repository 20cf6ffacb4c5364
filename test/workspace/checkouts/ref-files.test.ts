import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readRefFiles } from "../../../src/workspace/checkouts/ref-files.js";
import { git, initRepository, writeFiles } from "../../support/git.js";
import { tempDir } from "../../support/temp.js";

test("refs are read as git lists them, loose, packed or both, and a symbolic or oddly named one is left to git", () => {
  const dir = tempDir();
  initRepository(dir, { a: "a" });
  const gitDir = join(dir, ".git");
  for (const name of ["a/b", "a-b", "ab", "größe"]) git(dir, "branch", name);
  git(dir, "tag", "-am", "One", "v1");
  git(dir, "pack-refs", "--all");
  git(dir, "commit", "--allow-empty", "-qm", "Next");
  for (const name of ["a/b", "a/c/d"]) git(dir, "branch", "-f", name);
  writeFileSync(join(gitDir, "refs/heads/a/e.lock"), "");

  const queries = [["refs/"], ["refs/heads/a"], ["refs/heads/a/b", "refs/tags/"], ["refs/heads/a/b/c", "refs/none/"]];
  for (const prefixes of queries) {
    const read = [...(readRefFiles(gitDir, prefixes) ?? [["asked git"]])].map((pair) => pair.join(" ")).join("\n");
    expect(read).toBe(git(dir, "for-each-ref", "--format=%(refname) %(objectname)", ...prefixes));
  }
  for (const [index, name] of ["v1 2", "v1~", "gro\u0308ße"].entries()) {
    writeFiles(gitDir, { [`refs/odd/${index}/${name}`]: git(dir, "rev-parse", "HEAD") });
    expect(readRefFiles(gitDir, [`refs/odd/${index}/`])).toBeUndefined();
  }
  git(dir, "symbolic-ref", "refs/heads/alias", "refs/heads/ab");
  expect(readRefFiles(gitDir, ["refs/heads/"])).toBeUndefined();
});
