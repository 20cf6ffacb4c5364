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
    plugins: [{ name: "static", setup: (plugin) => plugin.onLoad({ filter: /\.static\.ts$/ }, evaluate) }],
    define: { "process.env.NODE_ENV": '"production"' },
    logLevel: "silent",
    write: false,
  });
  return outputFiles;
}

/** A `.static.ts` module runs here, and only the data that it exports reaches the browser. */
async function evaluate({ path }) {
  const options = { bundle: true, platform: "node", format: "esm", logLevel: "silent", write: false };
  const { outputFiles } = await build({ entryPoints: [path], ...options });
  const exported = await import(
    `data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString("base64")}`
  );
  const lines = Object.entries(exported).map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`);
  return { contents: lines.join("\n") };
}
