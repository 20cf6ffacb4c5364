// The `setup` command that `init` writes: for each language in the project, what installs its dependencies in a checkout.
import { quoted } from "../../lib/quoted.js";

/** The project's folder, or one above it in its repository. */
export interface Folder {
  /** Whether the last commit has this file there. */
  has(name: string): boolean;
  /** Empty if it has not. */
  text(name: string): string;
}

type Recipe = (folder: Folder, canRun: (program: string) => boolean) => string | undefined;

/** What installs exactly what each lock file names. */
const NODE = {
  "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
  "yarn.lock": "yarn install --frozen-lockfile",
  "bun.lock": "bun install --frozen-lockfile",
  "bun.lockb": "bun install --frozen-lockfile",
  "package-lock.json": "npm ci",
  "npm-shrinkwrap.json": "npm ci",
};
const REQUIREMENTS = ["", "-dev", "_dev", "-test", "_test"]
  .map((suffix) => `requirements${suffix}.txt`)
  .concat("dev-requirements.txt", "test-requirements.txt");
/** The usual names of the extras and groups that tests need. */
const FOR_TESTS = ["test", "tests", "testing", "dev"];

/** `folders` come nearest first. In a monorepo the lock file is in a folder above, and the packages are installed from there. */
export function chooseSetup(folders: Folder[], canRun: (program: string) => boolean): string | undefined {
  // npm cannot stand in for a package manager that is missing, and would ignore its lock file.
  const isNodeLocked = folders.some(({ has }) => Object.keys(NODE).some((file) => has(file)));
  const languages: Recipe[][] = [[isNodeLocked ? lockedNode : npm], [lockedPython, pip], [go], [lockedCargo, cargo]];
  const commands = languages.flatMap((recipes) => {
    for (const recipe of recipes) {
      for (const [up, folder] of folders.entries()) {
        const command = recipe(folder, canRun);
        if (command) return up > 0 ? `cd ${"../".repeat(up).slice(0, -1)} && ${command}` : command;
      }
    }
    return [];
  });
  if (commands.length <= 1) return commands[0];
  return commands.map((command) => (command.startsWith("cd ") ? `(${command})` : command)).join(" && ");
}

const lockedNode: Recipe = ({ has }, canRun) =>
  Object.entries(NODE).find(([file, command]) => has(file) && canRun(command.split(" ")[0] ?? ""))?.[1];

/** Many libraries commit no lock file, and get none here. */
const npm: Recipe = ({ text }, canRun) => {
  const manifest = text("package.json");
  const needsPackages = /"(dependencies|devDependencies)"\s*:\s*\{\s*"|"workspaces"\s*:/.test(manifest);
  const namesAnother = /"packageManager"\s*:\s*"(?!npm@)/.test(manifest);
  return needsPackages && !namesAnother && canRun("npm") ? "npm install --no-package-lock" : undefined;
};

/** Each of the Python recipes leaves a `.venv`, which commands in the checkout then use. */
const lockedPython: Recipe = ({ has, text }, canRun) => {
  const project = text("pyproject.toml");
  const extras = forTests(project, "project.optional-dependencies");
  if (has("uv.lock") && canRun("uv")) {
    const groups = forTests(project, "dependency-groups").filter((name) => name !== "dev");
    const members = hasTable(project, "tool.uv.workspace") ? " --all-packages" : "";
    return `uv sync --frozen${members}${flags("--extra", extras)}${flags("--group", groups)}`;
  }
  if (!(has("poetry.lock") || hasTable(project, "tool.poetry")) || !canRun("poetry")) return undefined;
  const wanted = [...extras, ...forTests(project, "tool.poetry.extras")];
  // Poetry would install into an environment that is active.
  return `env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true poetry install${flags("--extras", wanted)}`;
};

const pip: Recipe = ({ has, text }, canRun) => {
  const project = text("pyproject.toml");
  const files = REQUIREMENTS.filter(has);
  // An application may describe itself in `[project]`, and yet be no package that pip could build.
  const isPackage =
    has("setup.py") || hasTable(project, "build-system") || (hasTable(project, "project") && files.length === 0);
  if ((files.length === 0 && !isPackage) || !canRun("python3")) return undefined;
  const extras = [
    ...forTests(project, "project.optional-dependencies"),
    ...forTests(text("setup.cfg"), "options.extras_require"),
    ...FOR_TESTS.filter((name) => new RegExp(`extras_require.*["']${name}["']\\s*:`, "s").test(text("setup.py"))),
  ];
  const groups = forTests(project, "dependency-groups");
  const own = isPackage ? ` -e ${extras.length > 0 ? quoted(`.[${extras.join()}]`) : "."}` : "";
  return [
    "python3 -m venv .venv",
    "echo '*' > .venv/.gitignore",
    // Requirements with hashes allow nothing else in their command.
    files.length > 0 && `.venv/bin/pip install${flags("-r", files)}`,
    groups.length > 0 && ".venv/bin/pip install 'pip>=25.1'",
    // A pytest from elsewhere would not see these packages.
    `.venv/bin/pip install${own}${flags("--group", groups)} pytest`,
  ]
    .filter(Boolean)
    .join(" && ");
};

const go: Recipe = ({ has }, canRun) =>
  (has("go.mod") || has("go.work")) && canRun("go") ? "go mod download" : undefined;

const lockedCargo: Recipe = ({ has }, canRun) =>
  has("Cargo.lock") && canRun("cargo") ? "cargo fetch --locked" : undefined;

const cargo: Recipe = ({ has }, canRun) => (has("Cargo.toml") && canRun("cargo") ? "cargo fetch" : undefined);

/** Those of the usual names that are keys in this table of a TOML or INI file. */
function forTests(text: string, table: string): string[] {
  const body = tableOf(text, table) ?? "";
  return FOR_TESTS.filter((name) => new RegExp(`^[ \\t]*["']?${name}["']?[ \\t]*=`, "m").test(body));
}

function hasTable(text: string, table: string): boolean {
  return tableOf(text, table) !== undefined;
}

function tableOf(text: string, table: string): string | undefined {
  return text.split(/^[ \t]*(?=\[+[\w"'. -]+\]+[ \t]*(?:#.*)?\r?$)/m).find((part) => part.startsWith(`[${table}]`));
}

function flags(flag: string, values: string[]): string {
  return values.map((value) => ` ${flag} ${value}`).join("");
}
