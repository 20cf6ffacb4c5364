import { lstat, mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../errors.js";
import { createRedactor } from "../../redact.js";
import { describeEnd, runCommand } from "../command.js";
import { identify } from "../identity.js";
import { reapScope } from "../scope.js";
import { createSandbox, type Sandbox, WAY_OUT } from "./sandbox.js";

const TIMEOUT_MS = 30_000;
/** A trial's folder is named after its process. */
const FOLDER = /^polpo-trial-(\d+)-/;
const NOTHING = {
  writable: [],
  readOnly: [],
  readOnlyInPlace: [],
  hidden: [],
  readable: [],
  logins: [],
  forbidden: [],
};
const TRIAL = 'echo > "$TMPDIR/inside" && ! echo > outside';

let hasWorked = false;

/** Throws `invalid_config`, with the ways out, unless a sandbox starts on this machine. Once one has, it is believed. */
export async function requireSandbox(): Promise<void> {
  if (!hasWorked) await withSandbox((sandbox, cwd) => sandbox.wrap({ argv: [], cwd, env: {} }));
  hasWorked = true;
}

/** Runs a command in a sandbox, and says what went wrong, if anything did. */
export function sandboxProblem(): Promise<string | undefined> {
  return withSandbox(async (sandbox, dir) => {
    const limits = { timeoutMs: TIMEOUT_MS, outputLimit: 500, redactor: createRedactor([]) };
    const result = await runCommand({ command: TRIAL, cwd: dir, env: {}, scopeDir: dir, sandbox, ...limits });
    if (result.exitCode === 0) return undefined;
    const how = `${describeEnd(result, TIMEOUT_MS)}, ${result.output.trim() || "after a write that it should refuse"}`;
    return `The sandbox does not work on this machine (${how}).`;
  }).catch((error) => messageOf(error).replace(WAY_OUT, "").trim());
}

async function withSandbox<T>(use: (sandbox: Sandbox, dir: string) => Promise<T>): Promise<T> {
  await removeLeftTrials().catch(() => {});
  const dir = await mkdtemp(join(tmpdir(), `polpo-trial-${process.pid}-`));
  const sandbox = createSandbox({ ...NOTHING, network: true }, dir);
  try {
    return await use(sandbox, dir);
  } finally {
    await reapScope(dir);
    await sandbox.close();
    await rm(dir, { recursive: true, force: true });
  }
}

/** Clears up after processes that were killed during their trials. Another user's folder is no record to act on. */
async function removeLeftTrials(): Promise<void> {
  for (const name of await readdir(tmpdir())) {
    const pid = Number(FOLDER.exec(name)?.[1]);
    if (!pid || identify(pid)) continue;
    const dir = join(tmpdir(), name);
    const stats = await lstat(dir);
    if (!stats.isDirectory() || stats.uid !== process.getuid?.()) continue;
    await reapScope(dir);
    await rm(dir, { recursive: true, force: true });
  }
}
