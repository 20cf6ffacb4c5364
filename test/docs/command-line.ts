import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { expect, vi } from "vitest";
import type { Given } from "../../src/interfaces/cli/command.js";
import { runCli } from "../../src/interfaces/cli/main.js";
import { addCommands } from "../../src/interfaces/cli/program.js";
import { tempDir } from "../support/temp.js";
import { root, textOf } from "./manual.js";

export const TOKEN = "the-token-of-the-examples";

/** Each notes its words in place of running. Reading the input first puts the ends of a pipe in order. */
const STAND_INS = `
  note() { while read -r _; do :; done; printf '%s\\037' "$@" $'\\036' >&3; }
  for name in polpo npm npx node git curl; do eval "$name() { note $name \\"\\$@\\"; }"; done
  cat() { [ "$*" = .polpo/state/token ] && echo "$POLPO_TOKEN"; }
  exec 3>&1 >/dev/null
  PATH=/nowhere
  set -euo pipefail
`;

/** The commands that bash makes of `script`, as lists of words. It throws on bad syntax or any other program. */
export function commandsOf(script: string): string[][] {
  const env = { PATH: process.env.PATH, POLPO_URL: "http://127.0.0.1:7657", POLPO_TOKEN: TOKEN };
  const noted = execFileSync("bash", ["--norc", "-c", `${STAND_INS}${script}\nwait`], {
    cwd: tempDir(),
    env,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "pipe"],
  });
  return noted
    .split("\x1f\x1e\x1f")
    .slice(0, -1)
    .map((command) => command.split("\x1f"));
}

/** What the real command table makes of the words after `polpo`. It rejects if they are no command. */
export async function parseCommand(args: string[]): Promise<Given & { command: string }> {
  const program = new Command("polpo").enablePositionalOptions().exitOverride();
  let parsed = { command: "" };
  addCommands(program, async ({ name }, given) => {
    parsed = { ...given, command: name };
  });
  await program.parseAsync(args, { from: "user" });
  return parsed;
}

/** Runs a command as `bin.ts` does, but in this process, which saves loading the library for each. */
export async function runCommand(args: string[], dir: string) {
  const printed = { stdout: "", stderr: "" };
  const spies = (["stdout", "stderr"] as const).map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((text, ...rest) => {
      printed[name] += text;
      rest.find((one) => typeof one === "function")?.();
      return true;
    }),
  );
  const before = process.cwd();
  process.chdir(dir);
  try {
    const code = await runCli(args, {
      version: "0",
      library: () => import("../../src/index.js"),
      internals: async () => (await import("../../src/app/commands.js")).internals,
    });
    return { code, ...printed };
  } finally {
    process.chdir(before);
    for (const spy of spies) spy.mockRestore();
  }
}

/** Installs, suites and benchmarks are too long to run here. What they name must exist. */
export function checkScript(program: string, args: string[]): void {
  const { scripts, version } = JSON.parse(textOf("package.json"));
  const [verb, name] = args.filter((word) => !word.startsWith("-"));
  if (program === "npm" && verb === "run") expect(scripts).toHaveProperty([name]);
  else if (program === "npm") expect(["ci", "install", "pack", "start", "test"]).toContain(verb);
  else if (program === "npx") expect(existsSync(join(root, "node_modules/.bin", verb)), verb).toBe(true);
  for (const tarball of args.filter((word) => word.endsWith(".tgz"))) expect(tarball).toContain(`-${version}.tgz`);
  const paths = args.filter((word) => /^(docs|scripts|src|test)\//.test(word));
  expect(paths.filter((path) => !existsSync(join(root, path)))).toEqual([]);
}
