#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { PACKAGE_ROOT } from "./domain/package-root.js";
import { runCli } from "./interfaces/cli/main.js";

const { version } = JSON.parse(readFileSync(new URL("package.json", PACKAGE_ROOT), "utf8"));

process.exitCode = await runCli(process.argv.slice(2), {
  version,
  library: () => import("./index.js"),
  internals: () => import("./library/commands.js").then(({ internals }) => internals),
});
