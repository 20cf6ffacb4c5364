// Makes a clone ready to run: installs what is missing or stale, then builds.
import { install, matchesLockFile } from "./dependencies.mjs";

if (!matchesLockFile()) install();
await import("./build.mjs");
