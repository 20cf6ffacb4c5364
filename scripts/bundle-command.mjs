import * as fs from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { root } from "./root.mjs";

const out = join(root, "dist/command");
/** Every command loads these, from hundreds of files. Other packages load from node_modules, when they are needed. */
const BUNDLED = [
  "commander",
  "zod",
  "xstate",
  "lowdb",
  "mitt",
  "execa",
  "picomatch",
  "ignore",
  "string-width",
  "croner",
  "diff",
];

/** The command as a few chunks, which start in half the time of its modules, with the licences of what is inside. */
export async function bundleCommand() {
  const { dependencies, peerDependencies } = JSON.parse(fs.readFileSync(join(root, "package.json"), "utf8"));
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: ["src/bin.ts"],
    outdir: out,
    bundle: true,
    splitting: true,
    external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !BUNDLED.includes(name)),
    minifyWhitespace: true,
    minifySyntax: true,
    // The charts name a combined guard by its function.
    keepNames: true,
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
    plugins: [{ name: "no-devtools", setup: withoutDevtools }],
    metafile: true,
    logLevel: "silent",
    write: false,
  });
  const entry = Buffer.from('#!/usr/bin/env node\nimport "./command/bin.js";\n');
  return [
    ...outputFiles,
    { path: join(root, "dist/bin.js"), contents: entry },
    { path: join(out, "LICENSES.txt"), contents: Buffer.from(licences(metafile)) },
  ];
}

function withoutDevtools(bundler) {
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
