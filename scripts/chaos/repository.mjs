// The repository of a round with isolation: how its user left it, and what git shows of it afterwards.
import { spawnSync } from "node:child_process";
import { lstatSync, mkdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LIMIT, SHARED_FILE, TEST_FILE } from "./mission.mjs";
import { checkoutsOf, listFolder, readText } from "./observe.mjs";
import { LOCK_FILE, lockOf, SCRIPTS } from "./tooling.mjs";

const BRANCH = "polpo/chaos";
/** What the soak and the orchestrator keep in the project's folder. */
const IGNORED = [".polpo", "effects", "mission.json", "supervisors.log"];

/** A person who has taken over a task adds a line to this. */
export const HAND_FILE = "by-hand.txt";

export const COMMITTED = {
  ".gitignore": `${IGNORED.map((name) => `/${name}\n`).join("")}node_modules\ncache\n*.litter\n`,
  ...SCRIPTS,
  [LOCK_FILE]: lockOf(1),
  [HAND_FILE]: "",
  "notes.txt": "committed\n",
  [SHARED_FILE]: "",
  [LIMIT.file]: "1\n",
  [LIMIT.test]: `grep -qx 1 ${LIMIT.file}\n`,
  [TEST_FILE]: 'test("adds", () => {\n  expect(1 + 1).toBe(2);\n});\n',
};

/** Each checkout gets an ignored link to the project's effects, so they are seen whether or not the work lands. */
export function isolationSettings(dir) {
  const effects = `'${join(dir, "effects").replaceAll("'", "'\\''")}'`;
  const sandbox = process.env.POLPO_SANDBOX !== "off" && { writable: [join(dir, "effects")] };
  return { isolation: "worktree", sandbox, setup: `ln -sfn ${effects} effects; sleep 0.03; sh install.sh` };
}

/** The user has a second branch, a stash, and staged, unstaged and untracked changes. Returns how all that stands. */
export function createRepository(dir) {
  const write = (path, text) => writeFileSync(join(dir, path), text);
  mkdirSync(join(dir, "test"));
  for (const [path, text] of Object.entries(COMMITTED)) write(path, text);
  git(dir, "init", "--initial-branch=main");
  git(dir, "add", "--all");
  git(dir, "commit", "--message=Start");
  git(dir, "branch", "feature");
  write("notes.txt", "stashed\n");
  git(dir, "stash");
  write("notes.txt", "staged\n");
  git(dir, "add", "notes.txt");
  write(SHARED_FILE, "unstaged\n");
  write("untracked.txt", "untracked\n");
  return usersPart(dir);
}

export function observeRepository(dir) {
  const lines = (...args) => git(dir, ...args).match(/.+/g) ?? [];
  const refs = lines("for-each-ref", "--format=%(refname)");
  const tip = refs.includes(`refs/heads/${BRANCH}`) ? BRANCH : "main";
  const format = "--format=%x00%H %(trailers:key=Polpo-Task,valueonly,separator=+) %P";
  const commits = git(dir, "log", "--reverse", "--name-only", "--no-renames", format, `main..${tip}`)
    .split("\0")
    .slice(1)
    .map((entry) => {
      const [head, ...paths] = entry.match(/.+/g);
      const [id, taskId, ...parents] = head.split(" ");
      return { id, parents, taskId, paths };
    });
  const paths = lines("ls-tree", "-r", "--name-only", tip);
  const texts = runGit(dir, ["cat-file", "--batch=\f"], paths.map((path) => `${tip}:${path}\n`).join("")).stdout.split(
    "\f\n",
  );
  const tree = new Map(paths.map((path, index) => [path, texts[index + 1].slice(0, -1)]));
  const fsck = runGit(dir, ["fsck", "--strict", "--no-dangling", "--no-progress"]);
  const [root = ""] = checkoutsOf(dir);
  const below = (name, options) => listFolder(join(root, name), options).map((one) => join(name, one));
  const saved = listFolder(root).flatMap((name) => (name.endsWith(".saved") ? below(name, { recursive: true }) : []));
  return {
    commits,
    tree,
    refs,
    user: usersPart(dir),
    fsck: { status: fsck.status, complaints: fsck.stdout + fsck.stderr },
    gitFiles: listFolder(join(dir, ".git"), { recursive: true }),
    checkouts: listFolder(root).flatMap((name) => (name === ".scratch" ? below(name) : name)),
    links: new Map(
      listFolder(root).flatMap((name) =>
        lstatSync(join(root, name)).isSymbolicLink() ? [[name, readlinkSync(join(root, name))]] : [],
      ),
    ),
    saved: new Map(saved.filter((path) => isFile(join(root, path))).map((path) => [path, readText(join(root, path))])),
  };
}

function usersPart(dir) {
  const paths = listFolder(dir)
    .filter((name) => ![".git", ...IGNORED].includes(name))
    .flatMap((name) =>
      isFile(join(dir, name)) ? name : listFolder(join(dir, name), { recursive: true }).map((one) => join(name, one)),
    );
  const isUsers = (line) => !line.startsWith("refs/polpo/") && !line.startsWith(`refs/heads/${BRANCH} `);
  return {
    files: paths.sort().map((path) => [path, isFile(join(dir, path)) && readText(join(dir, path))]),
    index: readFileSync(join(dir, ".git/index"), "base64"),
    head: readText(join(dir, ".git/HEAD")),
    config: readText(join(dir, ".git/config")),
    stash: git(dir, "stash", "list", "--format=%H"),
    refs: git(dir, "for-each-ref", "--format=%(refname) %(objectname)").split("\n").filter(isUsers),
  };
}

const isFile = (path) => statSync(path).isFile();

function git(dir, ...args) {
  const { status, stdout, stderr, error } = runGit(dir, args);
  if (status !== 0) throw error ?? new Error(`git ${args.join(" ")} failed: ${stderr}`);
  return stdout;
}

/** With none of this machine's config, and without refreshing the index. */
function runGit(cwd, args, input) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_OPTIONAL_LOCKS: "0" };
  const identity = ["-c", "user.name=User", "-c", "user.email=user@example.com"];
  return spawnSync("git", [...identity, ...args], { cwd, env, input, encoding: "utf8" });
}
