import { readFileSync } from "node:fs";
import { PACKAGE_ROOT } from "./domain/package-root.js";
import { runCli } from "./interfaces/cli/main.js";

/** Runs this process's command line, and resolves with its exit code. */
export function main(): Promise<number> {
  const { version } = JSON.parse(readFileSync(new URL("package.json", PACKAGE_ROOT), "utf8"));
  return runCli(process.argv.slice(2), {
    version,
    async library() {
      if (process.argv[2] === "status") await import("./library/brief.js");
      return import("./index.js");
    },
    internals: () => import("./library/commands.js").then(({ internals }) => internals),
  });
}
