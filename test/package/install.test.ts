// Everything here works on a copy of the repository, so the dist/ that other tests run from is never touched.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { root } from "../../scripts/root.mjs";
import { call } from "../support/model-server.js";
import { scriptedProject } from "../support/project.js";
import { tempDir } from "../support/temp.js";

const run = execa({ env: { npm_config_prefer_offline: "true", npm_config_audit: "false" }, stdin: "ignore" });
const repository = mkdtempSync(join(tmpdir(), "polpo-repository-"));

beforeAll(async () => {
  const { stdout } = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: root });
  for (const path of stdout.split("\0")) {
    if (path && existsSync(join(root, path))) cpSync(join(root, path), join(repository, path));
  }
  const git = run({ cwd: repository, env: { GIT_CONFIG_GLOBAL: "/dev/null" } });
  await git`git init`;
  await git`git add --all`;
  await git`git -c user.name=Test -c user.email=test@example.invalid commit --message Snapshot`;
});
afterAll(() => rmSync(repository, { recursive: true, force: true }));

test("in a fresh clone, npm start installs, builds and runs the example, even with NODE_ENV=production", async () => {
  const env = { NODE_ENV: "production", TMPDIR: tempDir() };
  const { stdout } = await run("npm", ["start", "--silent", "--", "--json"], { cwd: await clone(), env });
  expect(JSON.parse(stdout)).toMatchObject({ name: "receipts", allPassed: true });
});

test("a tarball from npm pack holds only the product, and works once installed", async () => {
  const source = await clone();
  mkdirSync(join(source, "dist/runner-bundle"), { recursive: true });
  for (const path of ["dist/stale.js", "dist/runner-bundle/stale.js"]) writeFileSync(join(source, path), "");
  const [pack] = JSON.parse((await run("npm", ["pack", "--json"], { cwd: source })).stdout);
  const paths: string[] = pack.files.map((file: { path: string }) => file.path);
  expect(paths).toEqual(expect.arrayContaining(["LICENSE", "dist/index.js", "dist/index.d.ts", "dist/bin.js"]));
  expect(paths.filter((path) => path.endsWith("/stale.js"))).toEqual([]);
  expect(paths.filter((path) => !/^(dist\/|schemas\/|(LICENSE|README\.md|package\.json)$)/.test(path))).toEqual([]);
  await expectToWork(join(source, pack.filename));
});

test("the package works once installed from a git URL", async () => {
  await expectToWork(`git+${pathToFileURL(repository)}`);
});

async function clone(): Promise<string> {
  const dir = tempDir();
  await run("git", ["clone", repository, dir]);
  return dir;
}

/** Installs `spec` in a new project, and uses it there as a command, as a library and from TypeScript. */
async function expectToWork(spec: string): Promise<void> {
  const project = await scriptedProject(
    ({ first, turn }) => {
      const path = /\w+\.txt/.exec(first)?.[0];
      return turn === 0 ? call("write", { path, content: "hello" }) : `Created ${path}.`;
    },
    { files: { "package.json": JSON.stringify({ private: true, type: "module" }) } },
  );
  cpSync(join(import.meta.dirname, "consumer"), project.dir, { recursive: true });
  const inProject = run({ cwd: project.dir });
  await inProject("npm", ["install", spec]);

  const command = await inProject(join(project.dir, "node_modules/.bin/polpo"), ["run", "mission.json", "--json"]);
  expect(JSON.parse(command.stdout)).toMatchObject({ name: "command", allPassed: true });
  expect(project.read("command.txt")).toBe("hello");

  const tsc = join(root, "node_modules/typescript/bin/tsc");
  await inProject(process.execPath, [tsc, "--typeRoots", join(root, "node_modules/@types")]);
  const library = await inProject(process.execPath, ["main.js"]);
  expect(JSON.parse(library.stdout)).toEqual({
    allPassed: true,
    statuses: ["execution", "review", "done"],
    verdict: "question",
    machine: expect.any(String),
  });
  expect(project.read("library.txt")).toBe("hello");

  const load = (path: string) =>
    inProject(process.execPath, ["-e", `require("polpo-actors/${path}")`], { reject: false });
  const schemas = readdirSync(join(root, "schemas")).map((name) => `schemas/${name}`);
  for (const path of ["package.json", ...schemas]) expect(await load(path)).toMatchObject({ exitCode: 0 });
  expect((await load("dist/bin.js")).stderr).toContain("ERR_PACKAGE_PATH_NOT_EXPORTED");
}
