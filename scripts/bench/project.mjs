import { execFileSync } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadModelServer } from "../demo/server.mjs";
import { removeProviderVariables } from "../keyless-env.mjs";

removeProviderVariables();
const home = mkdtempSync(join(tmpdir(), "polpo-bench-"));
process.once("exit", () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));

/** As a hosted provider has. A server without a key is first asked about its context window. */
export const KEYED = { apiKey: "made-up-key" };

const arrivals = new WeakMap();
subscribe("http.server.request.start", ({ request }) => arrivals.set(request.headers, performance.now()));

/**
 * Gives `work` a scripted model, which has each task call `write` for `writes` turns and then end. `pace` is awaited
 * before each reply. `model.log` gets `{file, turn, bytes, asked, answered}` for each request.
 */
export async function withModel({ pace, writes = 1 }, work) {
  const log = [];
  const server = await (await loadModelServer()).startModelServer(async ({ turn, first, bytes, headers }) => {
    server.requests.length = 0;
    const entry = { file: /f\d+\.txt/.exec(first)[0], turn, bytes, asked: arrivals.get(headers) };
    log.push(entry);
    await pace?.(entry);
    entry.answered = performance.now();
    const write = { name: "write", args: { path: entry.file, content: `${turn}\n` } };
    return turn < writes ? { calls: [write] } : "The file is written.";
  });
  try {
    return await work({ baseUrl: server.baseUrl, log });
  } finally {
    await server.close();
  }
}

export function newFolder() {
  return mkdtempSync(join(home, "case-"));
}

export function newProject({ baseUrl }, { settings, agent, models, provider = KEYED } = {}) {
  const dir = newFolder();
  const agents = [{ name: "dev", model: "local:coder", ...agent }];
  const config = {
    agents,
    providers: { local: { baseUrl, models, ...provider } },
    settings: { maxConcurrency: 4, ...settings },
  };
  mkdirSync(join(dir, ".polpo"));
  writeFileSync(join(dir, ".polpo/polpo.json"), JSON.stringify(config));
  if (settings?.isolation === "worktree") {
    git(dir, "init");
    git(dir, "add", ".");
    git(dir, "commit", "--message", "Start");
  }
  return dir;
}

/** The arguments with which `polpo` runs these tasks in the project. */
export function runArguments(dir, tasks) {
  const file = join(newFolder(), "mission.json");
  writeFileSync(file, JSON.stringify({ name: "bench", tasks }));
  return ["run", file, "--dir", dir];
}

export function git(cwd, ...args) {
  execFileSync("git", ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", ...args], { cwd, stdio: "pipe" });
}
