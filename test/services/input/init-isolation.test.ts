import { join } from "node:path";
import { expect, test } from "vitest";
import { chooseIsolation } from "../../../src/services/input/init-isolation.js";
import { chooseSetup } from "../../../src/services/input/init-setup.js";
import { initRepository } from "../../support/git.js";
import { tempDir } from "../../support/temp.js";

test("in a monorepo, setup installs from the nearest committed lock file", async () => {
  const top = tempDir();
  initRepository(top, { "package-lock.json": "{}", "apps/web/a.js": "", "apps/own/package-lock.json": "{}" });
  const setupIn = async (folder: string) => (await chooseIsolation(join(top, folder), process.env)).settings?.setup;
  expect(await Promise.all(["apps/web", "apps/own", "."].map(setupIn))).toEqual([
    "cd ../.. && npm ci",
    "npm ci",
    "npm ci",
  ]);
});

const VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install";
const EXTRAS =
  '[project]\r\n[project.optional-dependencies] # all\r\n"test" = [\r\n]\r\ngpu = []\r\n[tool.x]\r\ndev = 1';
const GROUPS = "[project]\n[dependency-groups]\ndev = []\ntests = []\n[tool.uv.workspace]";
const NEEDS_TAPE = '{ "devDependencies": {\r\n "tape": "^5" } }';

test.each([
  [[{ "package.json": NEEDS_TAPE }], "npm install --no-package-lock"],
  [[{}, { "package.json": '{ "workspaces": ["*"] }' }], "cd .. && npm install --no-package-lock"],
  [[{ "package.json": '{ "dependencies": {}, "name": "a" }' }], undefined],
  [[{ "package.json": '{ "packageManager": "pnpm@9.0.0", "dependencies": { "a": "1" } }' }], undefined],
  [[{ "package.json": NEEDS_TAPE, "npm-shrinkwrap.json": "" }], "npm ci"],
  [[{ "package.json": NEEDS_TAPE }, { "package-lock.json": "" }], "cd .. && npm ci"],
  [[{ "package.json": NEEDS_TAPE }, { "yarn.lock": "" }], undefined],
  [
    [{ "requirements.txt": "", "pyproject.toml": "[project]" }],
    `${VENV} -r requirements.txt && .venv/bin/pip install pytest`,
  ],
  [[{ "pyproject.toml": EXTRAS }], `${VENV} -e '.[test]' pytest`],
  [[{ "setup.py": "setup(extras_require={'dev': []})" }], `${VENV} -e '.[dev]' pytest`],
  [
    [{ "pyproject.toml": GROUPS }],
    `${VENV} 'pip>=25.1' && .venv/bin/pip install -e . --group tests --group dev pytest`,
  ],
  [[{ "pyproject.toml": "[tool.ruff]" }], undefined],
  [[{ "pyproject.toml": EXTRAS, "uv.lock": "" }], "uv sync --frozen --extra test"],
  [
    [
      { "pyproject.toml": "[project]", "go.mod": "" },
      { "pyproject.toml": GROUPS, "uv.lock": "" },
    ],
    "(cd .. && uv sync --frozen --all-packages --group tests) && go mod download",
  ],
  [[{ "pyproject.toml": "[tool.poetry]" }], expect.stringMatching(/IN_PROJECT=true poetry install$/)],
  [[{ "Cargo.toml": "", "yarn.lock": "" }], "cargo fetch"],
  [[{ "Cargo.toml": "", "Cargo.lock": "", "package-lock.json": "" }], "npm ci && cargo fetch --locked"],
])("the setup for %j", (levels, setup) => {
  const folders = levels.map((files) => ({ has: (name) => name in files, text: (name) => files[name] ?? "" }));
  expect(chooseSetup(folders, (program) => program !== "yarn")).toEqual(setup);
});
