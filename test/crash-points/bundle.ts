import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build, type Plugin } from "esbuild";
import { onTestFinished } from "vitest";

/** Inside the project, so that the packages which are left out can be found from there. */
const CACHE = fileURLToPath(new URL("../../node_modules/.cache/", import.meta.url));

/** Our own modules go on finding their neighbours, such as the runner, from where they were built. */
const inPlace: Plugin = {
  name: "in-place",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path }) =>
      /^(zod|xstate)(\/|$)/.test(path) ? undefined : { path, external: true },
    );
    bundler.onLoad({ filter: /\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replaceAll("import.meta.url", JSON.stringify(pathToFileURL(path).href)),
    }));
  },
};

/** The supervisor's script in a few files. Each kill costs a start, most of which would go on loading modules. */
export async function bundleSupervisor(): Promise<string> {
  mkdirSync(CACHE, { recursive: true });
  const outdir = mkdtempSync(join(CACHE, "supervisor-"));
  onTestFinished(() => rmSync(outdir, { recursive: true, force: true }));
  await build({
    entryPoints: [fileURLToPath(new URL("./supervisor.mjs", import.meta.url))],
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    plugins: [inPlace],
  });
  return join(outdir, "supervisor.mjs");
}
