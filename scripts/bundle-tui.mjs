import * as fs from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { build } from "esbuild";
import { root } from "./root.mjs";

const source = join(root, "src/interfaces/tui");
const out = join(root, "dist/interfaces/tui");

/** The TUI as one file with Ink and React inside, and their licences beside it. */
export async function bundleTui() {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [join(source, "main.ts")],
    outdir: out,
    bundle: true,
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    legalComments: "eof",
    format: "esm",
    platform: "node",
    target: "node20.19",
    jsx: "automatic",
    define: { "process.env.NODE_ENV": '"production"' },
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
    plugins: [{ name: "edges", setup: edges }],
    metafile: true,
    logLevel: "silent",
    write: false,
  });
  return [...outputFiles, { path: join(out, "LICENSES.txt"), contents: Buffer.from(licences(metafile)) }];
}

function edges(bundler) {
  // The rest of Polpo is imported from dist/, so that each class, PolpoError above all, exists once.
  bundler.onResolve({ filter: /^\.\.\// }, ({ path, importer }) =>
    importer.startsWith(source) ? { path: relative(source, resolve(dirname(importer), path)), external: true } : null,
  );
  // With DEV=true in the environment, Ink would look for React's developer tools and connect to them.
  bundler.onLoad({ filter: /\/ink\/build\/devtools\.js$/ }, () => ({ contents: "" }));
}

function licences({ inputs }) {
  const folders = Object.keys(inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  return [...new Set(folders)]
    .sort()
    .map((folder) => {
      const read = (name) => fs.readFileSync(join(root, folder, name), "utf8");
      const { name, version, license } = JSON.parse(read("package.json"));
      const file = fs.readdirSync(join(root, folder)).find((one) => /^licen[cs]e/i.test(one));
      const text = file ? read(file) : missingLicence(name);
      return `${name} ${version} (${license})\n\n${text.trim()}\n`;
    })
    .join(`\n${"-".repeat(80)}\n\n`);
}

/** Yoga's package has no licence file. Its sources name the MIT licence and the same holder as React's. */
function missingLicence(name) {
  if (name !== "yoga-layout") throw new Error(`${name} is bundled, but has no licence file. Add its notice here.`);
  return fs.readFileSync(join(root, "node_modules/react/LICENSE"), "utf8");
}
