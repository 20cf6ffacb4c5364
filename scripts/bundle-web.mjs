import { join } from "node:path";
import { build } from "esbuild";
import { root } from "./root.mjs";

const source = join(root, "src/interfaces/web");

/** The web UI's files, to be written under dist/web/. */
export async function bundleWeb() {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: ["main.tsx", "index.html", "icon.svg"].map((name) => join(source, name)),
    loader: { ".html": "copy", ".svg": "copy" },
    outdir: join(root, "dist/web"),
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    target: ["chrome123", "firefox120", "safari17.5"],
    jsx: "automatic",
    define: { "process.env.NODE_ENV": '"production"' },
    logLevel: "silent",
    write: false,
  });
  return outputFiles;
}
