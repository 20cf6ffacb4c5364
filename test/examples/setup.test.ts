import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { matchesLockFile } from "../../scripts/dependencies.mjs";
import { root } from "../../scripts/root.mjs";
import { tempDir } from "../support/temp.js";

const lock = {
  packages: {
    "": { version: "1.0.0" },
    "node_modules/library": { version: "2.0.0" },
    "node_modules/tool": { version: "3.0.0", dev: true },
    "node_modules/other-platform": { version: "4.0.0", optional: true },
  },
};

test.each([
  ["everything for this platform", { library: "2.0.0", tool: "3.0.0" }, true],
  ["nothing", {}, false],
  ["an older version", { library: "1.9.0", tool: "3.0.0" }, false],
  ["no development tools", { library: "2.0.0" }, false],
])("a clone with %s installed is told apart", (_name, installed, ready) => {
  const manifests = Object.entries(installed).map(([name, version]) => [
    `node_modules/${name}/package.json`,
    JSON.stringify({ version }),
  ]);
  const dir = tempDir({ "package-lock.json": JSON.stringify(lock), ...Object.fromEntries(manifests) });
  expect(matchesLockFile(dir)).toBe(ready);
});

test("the lock file names no download address, so it installs from any registry", () => {
  const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  expect(Object.keys(packages).filter((path) => "resolved" in packages[path])).toEqual([]);
});
