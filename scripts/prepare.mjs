// npm runs this after `npm ci` and `npm install`, before `npm pack`, and when the package is installed from git.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { install } from "./dependencies.mjs";
import { root } from "./root.mjs";

const hasTools = ["esbuild", "typescript"].every((name) => existsSync(join(root, "node_modules", name)));
// npm sets NODE_ENV to "production" for its scripts whenever it omits development dependencies.
const toolsDeclined = process.env.NODE_ENV === "production" && ["ci", "install"].includes(process.env.npm_command);

if (!hasTools && toolsDeclined) {
  console.error("dist/ was not built, since the development dependencies were omitted.");
} else {
  if (!hasTools) install();
  await import("./build.mjs");
}
