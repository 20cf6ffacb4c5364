#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { runCli } from "./interfaces/cli/main.js";

const { version } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));

process.exitCode = await runCli(process.argv.slice(2), { version, library: () => import("./index.js") });
