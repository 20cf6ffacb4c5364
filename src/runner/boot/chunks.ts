// Loads a bundle's chunks, the runner's or the command's, since Node 20's own loaders keep no compiled code.
import fs from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { openCodeCache } from "./code-cache.js";

/** Written by the build: the first chunk, all of them, and the ES modules that a lazy chunk imports at its top. */
export interface Manifest {
  main: string;
  chunks: string[];
  packages: Record<string, string[]>;
}

/** Each takes milliseconds to load, and many a process imports it without calling it. */
const SELDOM_USED = ["node:crypto", "node:child_process", "node:os"];
/** A process that ends sooner is spared the cost of holding its chunks. */
const HOLD_AFTER_MS = 1000;

/** Runs the first chunk in `dir`, and gives its exports. `meta` stands in for the chunks' `import.meta`. */
export function loadChunks(dir: string, manifest: Manifest, meta?: object): { exports: unknown; saveCode(): void } {
  const cache = openCodeCache([
    join(dir, "cache"),
    join(process.env.TMPDIR || "/tmp", `polpo-code-${process.getuid?.()}`),
  ]);
  const modules = new Map<string, { exports: unknown }>();
  const held = new Map<string, number>();

  /** An upgrade or a build removes the chunks that this process has yet to load, but an open file can still be read. */
  function hold(): void {
    try {
      for (const name of manifest.chunks) if (!modules.has(name)) held.set(name, fs.openSync(join(dir, name), "r"));
    } catch {
      // The rest are read by name.
    }
  }
  setTimeout(hold, HOLD_AFTER_MS).unref();

  function sourceOf(name: string): Buffer {
    const fd = held.get(name);
    if (fd === undefined) return fs.readFileSync(join(dir, name));
    held.delete(name);
    try {
      return fs.readFileSync(fd);
    } finally {
      fs.closeSync(fd);
    }
  }

  function load(name: string): unknown {
    const known = modules.get(name);
    if (known) return known.exports;
    if (!name.startsWith("./")) return SELDOM_USED.includes(name) ? loadOnUse(name) : require(name);
    const run = cache.compile(join(dir, name), sourceOf(name)).runInThisContext();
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
