// Builds dist/runner-bundle/, the runner as one small entry and a few chunks that load when they are needed.
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const ROOT = join(dirname(fileURLToPath(import.meta.url)), "..");
const OUT = join(ROOT, "dist", "runner-bundle");
const ENTRY = "main.js";
/** A runner from an earlier build may still load that build's chunks. */
const KEEP_OLD_CHUNKS_MS = 60 * 60 * 1000;

/** Safe while runners start: chunks are named by content, and the entry is swapped last, in one step. */
export async function bundleRunner() {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: ["src/runner/main.ts"],
    outdir: OUT,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    // Names stay, so that a stack trace in a runner's log can be read.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    legalComments: "eof",
    // Bundled, the MCP and ACP SDKs would pull all of zod into the chunk that every runner loads.
    external: ["@opentelemetry/api", "@modelcontextprotocol/sdk", "@agentclientprotocol/sdk"],
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
    plugins: [slimPi()],
    write: false,
  });

  fs.mkdirSync(OUT, { recursive: true });
  const isEntry = (file) => Number(basename(file.path) === ENTRY);
  for (const file of outputFiles.toSorted((a, b) => isEntry(a) - isEntry(b))) {
    const draft = `${file.path}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;
    fs.writeFileSync(draft, file.contents);
    fs.renameSync(draft, file.path);
  }
  for (const name of fs.readdirSync(OUT)) {
    const written = fs.statSync(join(OUT, name), { throwIfNoEntry: false })?.mtimeMs;
    if (written < Date.now() - KEEP_OLD_CHUNKS_MS) fs.rmSync(join(OUT, name), { force: true });
  }
}

/** Edits to pi-ai's files, by path under its dist/. Each must match, so an upgrade of pi cannot undo one unnoticed. */
const PI_EDITS = {
  // typebox is most of pi's start-up time, and each tool checks its own arguments with zod.
  "index.js": [
    ['export { Type } from "typebox";', ""],
    ['export * from "./utils/typebox-helpers.js";', ""],
    ['export * from "./providers/faux.js";', ""],
    ['export * from "./utils/validation.js";', "export const validateToolArguments = (_tool, call) => call.arguments;"],
  ],
  // A runner is handed its model's entry, so it needs no table.
  "models.js": [['import { MODELS } from "./models.generated.js";', "const MODELS = {};"]],
};

function slimPi() {
  return {
    name: "slim-pi",
    setup(bundler) {
      // These providers' SDKs weigh megabytes, so they load from the installed pi-ai.
      bundler.onResolve({ filter: /\/pi-ai\/(mistral|google-vertex|bedrock-provider)$/ }, () => ({ external: true }));
      bundler.onLoad({ filter: /\/pi-ai\/dist\/.*\.js$/ }, ({ path }) => {
        const edits = PI_EDITS[path.split("/pi-ai/dist/").at(-1)];
        if (!edits) return undefined;
        let contents = fs.readFileSync(path, "utf8");
        for (const [from, to] of edits) {
          if (!contents.includes(from)) throw new Error(`${path} no longer holds ${from}. Update PI_EDITS.`);
          contents = contents.replace(from, to);
        }
        return { contents };
      });
    },
  };
}

if (process.argv[1] && fs.realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) await bundleRunner();
