// The file that Node starts. It loads the bundle's chunks itself, since Node 20's loaders keep no compiled code.
import fs from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { openCodeCache } from "./code-cache.js";

/** Written by the build: the first chunk, and the installed packages that a lazy chunk imports at its top. */
declare const MANIFEST: { main: string; packages: Record<string, string[]> };

const cache = openCodeCache([
  join(__dirname, "cache"),
  join(process.env.TMPDIR || "/tmp", `polpo-code-${process.getuid?.()}`),
]);
const modules = new Map<string, { exports: unknown }>();

(load(MANIFEST.main) as typeof import("../main.js")).main(cache.save);

function load(name: string): unknown {
  const known = modules.get(name);
  if (known) return known.exports;
  if (!name.startsWith("./")) return require(name);
  const module = { exports: {} };
  modules.set(name, module);
  const path = join(__dirname, name);
  cache.compile(path, fs.readFileSync(path)).runInThisContext()(module, load, loadLazily);
  return module.exports;
}

/** Stands in for `import()`, which cached code cannot use. */
async function loadLazily(name: string): Promise<unknown> {
  if (isBuiltin(name)) return { default: require(name), ...require(name) };
  if (!name.startsWith("./")) return import(name);
  for (const needed of MANIFEST.packages[name] ?? []) modules.set(needed, { exports: await import(needed) });
  return load(name);
}
