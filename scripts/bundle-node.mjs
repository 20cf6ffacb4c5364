import * as fs from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { root } from "./root.mjs";

const { dependencies, peerDependencies } = JSON.parse(fs.readFileSync(join(root, "package.json"), "utf8"));
const INSTALLED = Object.keys({ ...dependencies, ...peerDependencies });
/** Every command or runner loads these, from hundreds of files. The library shares them with the embedder instead. */
const ALWAYS_LOADED = [
  "commander",
  "croner",
  "diff",
  "execa",
  "ignore",
  "jsonc-parser",
  "lowdb",
  "mitt",
  "picomatch",
  "string-width",
  "xstate",
  "yaml",
  "zod",
];
/** Optional packages of bundled ones, which work without them. */
const ABSENT = ["react-devtools-core", "@opentelemetry/api"];
/** A runner is one script: V8 can cache its code, and an upgrade under it removes nothing that it has yet to load. */
const SCRIPT = {
  format: "cjs",
  splitting: false,
  outExtension: { ".js": ".cjs" },
  // A regular expression with the u flag then becomes an escaped string. Node reads pure ASCII in half the time and memory.
  supported: { "dynamic-import": false, "regexp-sticky-and-unicode-flags": false },
  banner: {},
};
/** src/runner/start.cts calls the function that the bundle evaluates to. The notices are in LICENSES.txt. */
const AS_FUNCTION = { ...SCRIPT, banner: { js: "(function (require) {" }, footer: { js: "})" }, legalComments: "none" };
const MIT_HOLDERS = [
  [/^@(mariozechner|earendil-works)\//, "2025 Mario Zechner"],
  [/^(data-uri-to-buffer|proxy-agent-negotiate)$/, "Nathan Rajlich"],
  [/^yoga-layout$/, "Meta Platforms, Inc. and affiliates."],
];

/**
 * The library, the command and the runner, each with chunks that load when they are needed. Development dependencies
 * that the source imports are inside: pi with its providers' SDKs, which users then need not install, and Ink.
 */
export async function bundleNode() {
  const programs = INSTALLED.filter((name) => !ALWAYS_LOADED.includes(name));
  const results = await Promise.all([
    bundle({ index: "src/index.ts", server: "src/server.ts" }, "library", INSTALLED),
    bundle({ bin: "src/bin.ts" }, "command", programs),
    bundle({ "runner-bundle": "src/runner/main.ts" }, "", programs, AS_FUNCTION),
    bundle({ runner: "src/runner/start.cts" }, "", ["./runner-bundle.cjs"], SCRIPT),
    bundle({ client: "src/client.ts" }, "client", [], { platform: "browser", banner: {}, splitting: false }),
  ]);
  const files = results.flatMap(({ outputFiles }) => outputFiles);
  for (const file of files) if (file.path.endsWith("runner-bundle.cjs")) requireAscii(file.text);
  const inputs = results.flatMap(({ metafile }) =>
    Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs)),
  );
  const notices = { path: join(root, "dist/LICENSES.txt"), contents: Buffer.from(licences(inputs)) };
  return [...files, notices];
}

/** src/runner/start.cts reads the script byte for byte. */
function requireAscii(script) {
  const at = script.search(/\P{ASCII}/u);
  if (at < 0) return;
  const place = script.slice(Math.max(at - 60, 0), at + 20);
  throw new Error(`The runner's script is not ASCII at: ${place}\nGive that regular expression the u flag.`);
}

function bundle(entryPoints, chunkFolder, external, options) {
  return build({
    absWorkingDir: root,
    entryPoints,
    outdir: "dist",
    chunkNames: `${chunkFolder}/[name]-[hash]`,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    // The CommonJS build of some packages cannot be followed by a bundler.
    mainFields: ["module", "main"],
    external: [...external, ...ABSENT],
    // Bundled CommonJS requires Node's own modules.
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
    },
    // Names stay, so that a stack trace can be read, and the charts can name a combined guard by its function.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    jsx: "automatic",
    // With DEV=true in the environment, Ink would look for React's developer tools and connect to them.
    define: { "process.env.NODE_ENV": '"production"', "process.env.DEV": '"false"' },
    plugins: [{ name: "unused-pi", setup: dropUnusedPi }],
    legalComments: "eof",
    metafile: true,
    logLevel: "silent",
    write: false,
    ...options,
  });
}

/** pi-agent-core imports all of the older pi-ai, which does not declare that its unused parts may be left out. */
function dropUnusedPi(bundler) {
  // Its providers are never loaded. If they were followed, all that they import would stay, its list of models too.
  bundler.onResolve({ filter: /^\.\// }, ({ kind, importer }) =>
    kind === "dynamic-import" && importer.includes("/@mariozechner/pi-ai/") ? { external: true } : undefined,
  );
  bundler.onResolve({ filter: /^\.\.?\/.*(builtins|models|stream|faux|keys|helpers)\.js$/ }, ({ path, resolveDir }) =>
    resolveDir.includes("/@mariozechner/pi-ai/") ? { path: join(resolveDir, path), sideEffects: false } : undefined,
  );
}

/** The notice of each package that these files belong to. */
export function licences(paths) {
  const folders = paths.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  return [...new Set(folders)]
    .sort()
    .map((folder) => {
      const read = (name) => fs.readFileSync(join(root, folder, name), "utf8");
      const { name, version, license } = JSON.parse(read("package.json"));
      const files = fs.readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
      const text = files.length > 0 ? files.map(read).join("\n") : missingLicence(name);
      return `${name} ${version} (${license})\n\n${text.trim()}\n`;
    })
    .join(`\n${"-".repeat(80)}\n\n`);
}

/** These packages are published without their licence's text. */
function missingLicence(name) {
  if (name.startsWith("@aws-sdk/")) return fs.readFileSync(join(root, "node_modules/@aws-sdk/core/LICENSE"), "utf8");
  const holder = MIT_HOLDERS.find(([pattern]) => pattern.test(name))?.[1];
  if (!holder) throw new Error(`${name} is bundled, but has no licence file. Add its notice here.`);
  return fs.readFileSync(join(root, "LICENSE"), "utf8").replace(/^Copyright .*/m, `Copyright (c) ${holder}`);
}
