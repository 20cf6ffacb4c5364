import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { projectPaths } from "../../../src/domain/config/paths.js";
import { examine } from "../../../src/operations/upkeep/doctor.js";
import { layoutOf } from "../../../src/workspace/checkouts/layout.js";
import { initRepository, writeFiles } from "../../support/git.js";
import { tempDir } from "../../support/temp.js";

test("doctor tries setup only when asked, on what is committed, and leaves no checkout", async () => {
  const paths = projectPaths(tempDir());
  initRepository(paths.dir, { committed: "" });
  async function findingsFor(setup: string, options = { setup: true }) {
    const config = { agents: [{ name: "dev", model: "openai:gpt-4o" }], settings: { isolation: "worktree", setup } };
    writeFiles(paths.dir, { ".polpo/polpo.json": JSON.stringify(config), uncommitted: "" });
    return (await examine(paths, process.env, options)).findings.filter(({ check }) => check === "setup");
  }
  expect(await findingsFor("false", { setup: false })).toEqual([]);
  expect(await findingsFor("cp committed made")).toMatchObject([{ status: "ok" }]);
  expect(await findingsFor("cat uncommitted")).toMatchObject([
    { status: "fail", message: expect.stringMatching(/exit code 1.*No such file/s) },
  ]);
  expect([`${paths.dir}/made`, paths.state, layoutOf(paths, process.env, "trial").root].filter(existsSync)).toEqual([]);
});

const withDependencies = JSON.stringify({ dependencies: { zod: "4" } });

test.each([
  ["worktree", withDependencies, { status: "warn", fix: expect.stringContaining('"setup": "npm install') }],
  ["worktree", "{}", { status: "ok" }],
  ["none", withDependencies, { status: "ok" }],
])(
  "with isolation %s, no setup and the package %s, doctor says whether one is needed",
  async (isolation, text, finding) => {
    const paths = projectPaths(tempDir());
    initRepository(paths.dir, { "package.json": text });
    const config = { agents: [{ name: "dev", model: "openai:gpt-4o" }], settings: { isolation } };
    writeFiles(paths.dir, { ".polpo/polpo.json": JSON.stringify(config) });
    const { findings } = await examine(paths, process.env, { setup: true });
    expect(findings.filter(({ check }) => check === "setup")).toMatchObject([finding]);
  },
);
