import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { expect, onTestFinished } from "vitest";
import { type CliOptions, startCliOnTerminal } from "../../support/cli.js";
import { tempDir } from "../../support/temp.js";

export const KEYS = { up: "\x1b[A", down: "\x1b[B", home: "\x1b[H", end: "\x1b[F", escape: "\x1b" };

// Only a process on the terminal can resize it without knowing its device.
const PRELOAD = `
const fs = require("node:fs");
fs.writeFileSync(__dirname + "/pid", String(process.pid));
process.on("SIGUSR2", () => {
  const command = fs.readFileSync(__dirname + "/command", "utf8");
  if (command === "throw") throw new Error("An unforeseen fault");
  require("node:child_process").execSync(command, { stdio: "inherit" });
});`;

/** `polpo tui` on a pseudo-terminal of 80x24, once it has drawn its first frame. */
export async function openTui({ cwd, env }: CliOptions, ...args: string[]) {
  const dir = tempDir({ "preload.cjs": PRELOAD });
  const NODE_OPTIONS = `--require ${JSON.stringify(join(dir, "preload.cjs"))}`;
  const run = startCliOnTerminal(["tui", ...args], { cwd, env: { NO_COLOR: "1", CI: "true", NODE_OPTIONS, ...env } });
  let height = 24;
  const rows = () => {
    const [, ...parts] = run
      .stdout()
      .replaceAll("\x1b[2K", "")
      .replaceAll("\x1b[", "\0")
      .split(/\0(\d+);1H/);
    const shown: string[] = [];
    for (let at = 0; at < parts.length; at += 2) {
      shown[Number(parts[at]) - 1] = stripVTControlCharacters(parts[at + 1].replaceAll("\0", "\x1b["));
    }
    return shown.slice(0, height);
  };
  const screen = () => rows().join("\n");
  const sees = (text: string | RegExp) => expect.poll(screen).toMatch(text);
  const signal = (name: NodeJS.Signals) => process.kill(Number(readFileSync(join(dir, "pid"), "utf8")), name);
  const order = (command: string) => {
    writeFileSync(join(dir, "command"), command);
    signal("SIGUSR2");
  };
  await sees("[1 Tasks]");
  // Ended before its terminal is, or it could still be reading the project while that is removed.
  onTestFinished(async () => {
    if (run.child.exitCode === null) signal("SIGKILL");
    await run.exited;
  });
  return {
    ...run,
    rows,
    screen,
    sees,
    signal,
    crash: () => order("throw"),
    resize(columns: number, lines: number) {
      height = lines;
      order(`stty cols ${columns} rows ${lines}`);
    },
  };
}
