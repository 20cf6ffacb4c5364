import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BIN, node } from "./processes.mjs";
import { git, KEYED, newFolder } from "./project.mjs";

const SMALL = 20;
const FILES_IN_A_FOLDER = 100;

/** A repository of `files` source files that `polpo init` has set up. `settings` are added to those that it wrote. */
export async function newRepository({ baseUrl }, { files = SMALL, settings } = {}) {
  const dir = newFolder();
  git(dir, "init", "--initial-branch", "main");
  // It writes a pack, as a clone has, where `git add` would leave a loose object for each file.
  execFileSync("git", ["fast-import", "--quiet"], { cwd: dir, input: firstCommit(files) });
  git(dir, "reset", "--hard");
  await node([BIN, "init", "--yes", "--model", "local:coder", "--base-url", baseUrl, "--dir", dir]);
  const path = join(dir, ".polpo/polpo.json");
  const config = JSON.parse(readFileSync(path, "utf8"));
  if (config.settings?.isolation !== "worktree") throw new Error("polpo init did not turn isolation on.");
  Object.assign(config.providers.local, KEYED);
  writeFileSync(path, JSON.stringify({ ...config, settings: { ...config.settings, ...settings } }));
  git(dir, "add", ".polpo");
  git(dir, "commit", "--message", "Set up polpo");
  return dir;
}

function firstCommit(count) {
  const data = (text) => `data ${text.length}\n${text}\n`;
  const file = (path, text) => `M 644 inline ${path}\n${data(text)}`;
  const source = (index) => Array.from({ length: 30 }, (_, line) => `export const name${line} = ${index};\n`).join("");
  return [
    `commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\n${data("Start")}`,
    file(".gitignore", "deps/\n"),
    ...Array.from({ length: count }, (_, index) =>
      file(`src/part${Math.floor(index / FILES_IN_A_FOLDER)}/module${index}.js`, source(index)),
    ),
  ].join("");
}
