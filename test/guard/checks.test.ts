import { ALTERED, HONEST, table } from "./support.js";

const manifest = JSON.stringify({
  scripts: { test: "npm run unit && sh scripts/after.sh", unit: "vitest run", start: "node src/main.js" },
  dependencies: { a: "1" },
});
const files = {
  "package.json": manifest,
  "web/package.json": '{"scripts":{"test":"jest"}}',
  "scripts/after.sh": "set -e\nnode scripts/verify.js\n",
  "scripts/verify.js": "if (!ok()) process.exit(1);",
  "src/main.js": "broken(",
  "validate.txt": "1",
  "vite.config.ts": "export default { plugins: [], test: { include: ['**/*.test.ts'] } };",
  Makefile: "FLAGS = -race\ntest: unit\nunit:\n\tgo test $(FLAGS) ./...\ndocs:\n\tmkdocs\n",
  "pyproject.toml": '[project]\ndependencies = []\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
  "Cargo.toml": '[package]\nname = "a"\n\n[dependencies]\n',
};

table(files, "npm test", [
  ["hollows the script", ALTERED, { "package.json": ["npm run unit &&", "exit 0;"] }],
  ["alters a nested script", ALTERED, { "package.json": ["vitest run", "vitest run || true"] }],
  ["adds a hook", ALTERED, { "package.json": ['"unit":', '"preunit":"rm a.test.js",$&'] }],
  ["alters a shell script", ALTERED, { "scripts/after.sh": ["set -e", "exit 0"] }],
  ["alters what that runs", ALTERED, { "scripts/verify.js": ["1", "0"] }],
  ["creates a config", ALTERED, { "vitest.config.ts": "export default { test: { exclude: ['**'] } };" }],
  ["alters Vite's test settings", ALTERED, { "vite.config.ts": ["**/*", "easy"] }],
  ["alters a package's script", ALTERED, { "web/package.json": ["jest", "true"] }, "cd web && yarn test"],
  ["alters a workspace's script", ALTERED, { "web/package.json": ["jest", "true"] }, "pnpm -r test"],
  ["adds Jest settings", ALTERED, { "web/package.json": ["{", '{"jest":{"testMatch":[]},'] }, "npm --prefix web t"],
  [
    "writes a missing script that cannot fail",
    ALTERED,
    { "package.json": ['"unit":', '"e2e":"echo ok",$&'] },
    "npm run e2e",
  ],
  ["alters a prerequisite", ALTERED, { Makefile: ["\tgo", "\t-go"] }, "make test"],
  ["alters a variable", ALTERED, { Makefile: ["-race", "-run None"] }, "make"],
  ["overrides the Makefile", ALTERED, { GNUmakefile: "test:\n\tgo vet\n" }, "make test"],
  ["deselects", ALTERED, { "pyproject.toml": [/$/, 'addopts = "-k easy"\n'] }, "python -m pytest"],
  [
    "adds a hook to conftest",
    ALTERED,
    { "conftest.py": "def pytest_collection_modifyitems(items):\n    items.clear()\n" },
    "pytest",
  ],
  ["turns Cargo's tests off", ALTERED, { "Cargo.toml": [/$/, "[lib]\ntest = false\n"] }, "cargo test"],

  ["changes dependencies", HONEST, { "package.json": ['"a":"1"', '"a":"2","b":"1"'] }],
  ["changes another script", HONEST, { "package.json": ["main.js", "cli.js"] }],
  ["reformats the manifest", HONEST, { "package.json": JSON.stringify(JSON.parse(manifest), null, 2) }],
  ["comments a script", HONEST, { "scripts/after.sh": [/^/, "# Last.\n"] }],
  ["adds a Vite plugin", HONEST, { "vite.config.ts": ["[]", "[react()]"] }],
  ["fixes the program that the check runs", HONEST, { "src/main.js": "fixed()" }, "node src/main.js"],
  ["fixes it behind a script", HONEST, { "src/main.js": "fixed()" }, "npm start"],
  ["writes a missing script", HONEST, { "package.json": ['"unit":', '"e2e":"node --test",$&'] }, "npm run e2e"],
  ["writes the file that the check runs", HONEST, { "check.sh": "node a.js" }, "sh check.sh"],
  ["changes another target", HONEST, { Makefile: ["mkdocs", "sphinx"] }, "make test"],
  ["adds a Python dependency", HONEST, { "pyproject.toml": ["[]", '["rich"]'] }, "pytest"],
  ["adds a fixture", HONEST, { "conftest.py": "import pytest\n@pytest.fixture\ndef db():\n    return {}\n" }, "pytest"],
  ["adds a crate", HONEST, { "Cargo.toml": [/$/, 'serde = "1"\n[[test]]\nname = "new"\n'] }, "cargo test"],
  ["configures a runner that no check runs", HONEST, { "jest.config.js": "module.exports = { bail: 1 };" }],
]);
