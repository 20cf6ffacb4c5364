import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { transform } from "esbuild";
import { root } from "../root.mjs";
import { reply } from "./script.mjs";

const BYTES_PER_TOKEN = 4;

/** Serves the example's script on loopback, waiting `paceMs` before each reply. */
export async function startScriptedModel(paceMs) {
  const { startModelServer } = await loadModelServer();
  return startModelServer(async (request) => {
    await sleep(paceMs);
    const message = reply(request);
    const usage = { input: tokensIn(request.bytes), output: tokensIn(JSON.stringify(message).length) };
    return { ...message, usage };
  });
}

/** The module of the scripted server that the tests use. */
export function loadModelServer() {
  return importTypeScript(join(root, "test/support/model-server.ts"));
}

function tokensIn(bytes) {
  return Math.ceil(bytes / BYTES_PER_TOKEN);
}

/** Node 20 cannot load TypeScript itself. The file may import only Node's own modules. */
async function importTypeScript(path) {
  const { code } = await transform(readFileSync(path, "utf8"), { loader: "ts", format: "esm" });
  return import(`data:text/javascript,${encodeURIComponent(code)}`);
}
