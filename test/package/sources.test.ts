// Each of these installs every development dependency anew, which takes too long for CI.
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { tempDir } from "../support/temp.js";
import { clone, expectToWork, repository, run } from "./rig.js";

test("in a fresh clone, npm start installs, builds and runs the example, even with NODE_ENV=production", async () => {
  const env = { NODE_ENV: "production", TMPDIR: tempDir() };
  const { stdout } = await run("npm", ["start", "--silent", "--", "--json"], { cwd: await clone(), env });
  expect(JSON.parse(stdout)).toMatchObject({ name: "receipts", allPassed: true });
});

test("the package works once installed from a git URL", async () => {
  await expectToWork(`git+${pathToFileURL(repository)}`);
});
