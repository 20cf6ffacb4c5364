// Loads a bundle's chunks, the runner's or the command's, since Node 20's own loaders keep no compiled code.
import fs from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { openCodeCache } from "./code-cache.js";

/** Written by the build: the first chunk, and the ES modules that a lazy chunk imports at its top. */
export interface Manifest {
  main: string;
  packages: Record<string, string[]>;
}

/** Each takes milliseconds to load, and many a process imports it without calling it. */
const SELDOM_USED = ["node:crypto", "node:child_process", "node:os"];

/** Runs the first chunk in `dir`, and gives its exports. `meta` stands in for the chunks' `import.meta`. */
export function loadChunks(dir: string, manifest: Manifest, meta?: object): { exports: unknown; saveCode(): void } {
  const cache = openCodeCache([
    join(dir, "cache"),
    join(process.env.TMPDIR || "/tmp", `polpo-code-${process.getuid?.()}`),
  ]);
  const modules = new Map<string, { exports: unknown }>();

  function load(name: string): unknown {
    const known = modules.get(name);
    if (known) return known.exports;
    if (!name.startsWith("./")) return SELDOM_USED.includes(name) ? loadOnUse(name) : require(name);
    const path = join(dir, name);
    const run = cache.compile(path, fs.readFileSync(path)).runInThisContext();
    const module = { exports: {} };
    modules.set(name, module);
    try {
      run(module, load, loadLazily, meta);
    } catch (error) {
      // Otherwise the next import would get half a module.
      modules.delete(name);
      throw error;
    }
    return module.exports;
  }

  /** Stands in for `import()`, which cached code cannot use. */
  async function loadLazily(name: string): Promise<unknown> {
    if (isBuiltin(name)) return { default: require(name), ...require(name) };
    if (!name.startsWith("./")) return import(name);
    for (const needed of manifest.packages[name] ?? []) {
      const exports = await import(
        needed.startsWith("./") ? require("node:url").pathToFileURL(join(dir, needed)) : needed
      );
      modules.set(needed, { exports: { __esModule: true, ...exports } });
    }
    return load(name);
  }

  return { exports: load(manifest.main), saveCode: cache.save };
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
