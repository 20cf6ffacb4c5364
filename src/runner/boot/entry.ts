// The file that Node starts. It loads the bundle's chunks itself, since Node 20's loaders keep no compiled code.
import fs from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { openCodeCache } from "./code-cache.js";

/** Written by the build: the first chunk, and the installed packages that a lazy chunk imports at its top. */
declare const MANIFEST: { main: string; packages: Record<string, string[]> };

/** Each takes milliseconds to load, and many a run imports it without calling it. */
const SELDOM_USED = ["node:crypto", "node:child_process", "node:os"];

const cache = openCodeCache([
  join(__dirname, "cache"),
  join(process.env.TMPDIR || "/tmp", `polpo-code-${process.getuid?.()}`),
]);
const modules = new Map<string, { exports: unknown }>();

(load(MANIFEST.main) as typeof import("../main.js")).main(cache.save);

function load(name: string): unknown {
  const known = modules.get(name);
  if (known) return known.exports;
  if (!name.startsWith("./")) return SELDOM_USED.includes(name) ? loadOnUse(name) : require(name);
  const module = { exports: {} };
  modules.set(name, module);
  const path = join(__dirname, name);
  cache.compile(path, fs.readFileSync(path)).runInThisContext()(module, load, loadLazily);
  return module.exports;
}

/** A chunk looks an import up each time that it uses it. */
function loadOnUse(name: string): object {
  return new Proxy(
    {},
    {
      get: (_, key) => require(name)[key],
      ownKeys: () => Object.keys(require(name)),
      getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
    },
  );
}

/** Stands in for `import()`, which cached code cannot use. */
async function loadLazily(name: string): Promise<unknown> {
  if (isBuiltin(name)) return { default: require(name), ...require(name) };
  if (!name.startsWith("./")) return import(name);
  for (const needed of MANIFEST.packages[name] ?? []) modules.set(needed, { exports: await import(needed) });
  return load(name);
}
