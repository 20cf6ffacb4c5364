// Builds dist/runner-bundle/, the runner as one small entry and a few chunks that load when they are needed.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { asScript, manifestOf } from "./chunks.mjs";

const ROOT = join(dirname(fileURLToPath(import.meta.url)), "..");
const OUT = join(ROOT, "dist", "runner-bundle");
const ENTRY = "main.cjs";
/** A runner from an earlier build may still load that build's chunks. */
const KEEP_OLD_CHUNKS_MS = 60 * 60 * 1000;

/** Safe while runners start: chunks are named by content, and the entry is swapped last, in one step. */
export async function bundleRunner() {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: ["src/runner/main.ts"],
    outdir: OUT,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    minifySyntax: true,
    legalComments: "eof",
    // Bundled, the MCP and ACP SDKs would pull all of zod into the chunk that every runner loads.
    external: ["@opentelemetry/api", "@modelcontextprotocol/sdk", "@agentclientprotocol/sdk"],
    entryNames: "[name]-[hash]",
    metafile: true,
    plugins: [slimPi()],
    write: false,
  });

  const files = await Promise.all([...outputFiles.map(asScript), bundleEntry(metafile)]);
  fs.mkdirSync(OUT, { recursive: true });
  for (const file of files) {
    const draft = `${file.path}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;
    fs.writeFileSync(draft, file.contents);
    fs.renameSync(draft, file.path);
  }
  for (const name of fs.readdirSync(OUT)) {
    const stats = fs.statSync(join(OUT, name), { throwIfNoEntry: false });
    if (stats?.isFile() && stats.mtimeMs < Date.now() - KEEP_OLD_CHUNKS_MS) fs.rmSync(join(OUT, name), { force: true });
  }
}

async function bundleEntry(metafile) {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: ["src/runner/boot/entry.ts"],
    outfile: join(OUT, ENTRY),
    bundle: true,
    platform: "node",
    target: "node20",
    define: { MANIFEST: JSON.stringify(manifestOf(metafile, "src/runner/main.ts")) },
    write: false,
  });
  return outputFiles[0];
}

/** Edits to pi-ai's files, by path under its dist/. Each must match, so an upgrade of pi cannot undo one unnoticed. */
const PI_EDITS = {
  // typebox is most of pi's start-up time, and each tool checks its own arguments with zod.
  "index.js": [
    ['export { Type } from "typebox";', ""],
    ['export * from "./utils/typebox-helpers.js";', ""],
    ['export * from "./providers/faux.js";', ""],
    ['export * from "./providers/register-builtins.js";', ""],
    ['export * from "./utils/validation.js";', "export const validateToolArguments = (_tool, call) => call.arguments;"],
  ],
  // The gateway loads the one provider that it needs.
  "stream.js": [['import "./providers/register-builtins.js";', ""]],
  // These modules serve only the search for keys, and a runner is handed its key.
  "env-api-keys.js": [["(process.versions?.node || process.versions?.bun)", "false"]],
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
