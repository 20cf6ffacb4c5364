import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { onTestFinished } from "vitest";
import { tempDir } from "../../support/temp.js";

/** Bundles one of the programs in this folder, and returns a function that starts it as a real process. */
export function program(name: string) {
  const outfile = join(tempDir(), `${name}.mjs`);
  const entry = fileURLToPath(new URL(`${name}.ts`, import.meta.url));
  buildSync({ entryPoints: [entry], outfile, bundle: true, platform: "node", format: "esm" });
  return (args: string[], env: Record<string, string> = {}) => {
    const child = spawn(process.execPath, [outfile, ...args], { env, stdio: ["pipe", "pipe", "inherit"] });
    let output = "";
    child.stdout.on("data", (chunk) => {
      output += chunk;
    });
    const ended = once(child, "close").then(([code, signal]) => signal ?? code);
    onTestFinished(async () => {
      child.kill("SIGKILL");
      await ended;
    });
    return { child, ended, lines: () => output.split("\n").slice(0, -1) };
  };
}
