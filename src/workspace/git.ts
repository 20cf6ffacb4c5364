import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Env } from "../domain/config/model.js";
import { toolEnv } from "../domain/config/secrets.js";
import { awakeTimeout } from "../lib/awake.js";
import { PolpoError } from "../lib/errors.js";
import { requireFreeDescriptors } from "../lib/processes/descriptors.js";
import { sendSignal } from "../lib/processes/identity.js";

const TIMEOUT_MS = 600_000;
const QUESTION_TIMEOUT_MS = 20_000;
const GRACE_MS = 5000;
const MAX_OUTPUT = 2 ** 28;
const STDERR_TAIL = 2000;
/** A git that dies this often in a row is crashing, or is being killed for a reason. */
const MAX_DEATHS = 5;
/** Git does not always say why a write failed. */
const NO_ROOM = {
  ENOSPC: /No space left|Out of diskspace|(unable to|couldn't|could not) (write|close)(?![^\n]*Permission denied)/i,
  EDQUOT: /quota exceeded/,
  EROFS: /Read-only file system/,
};

export interface GitOptions {
  cwd?: string;
  env?: Record<string, string>;
  /** Further `name=value` settings, for this call. */
  config?: string[];
  input?: string | Buffer;
  /** Exit code 1 is an answer, not a failure. */
  allowExitOne?: boolean;
  /** Stops git once it has printed more bytes than this. */
  limit?: number;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** A git that dies by a signal is run again. Before that, this clears up what it left, such as its locks. */
  afterKill?: () => unknown;
}

export interface Git {
  /** What git prints, without the last line end. */
  (args: string[], options?: GitOptions): Promise<string>;
  run(args: string[], options?: GitOptions): Promise<{ output: Buffer; exitedWithOne: boolean }>;
  /** Output that NULs divide, with a character for each byte: a file's name need not be UTF-8. */
  entries(args: string[], options?: GitOptions): Promise<string[]>;
  with(options: GitOptions): Git;
}

/** `defaults.env` is git's whole environment, and `config` holds `name=value` settings that override the user's. */
export function createGit(config: string[], defaults: GitOptions): Git {
  const combine = (options?: GitOptions) => ({ ...defaults, ...options, env: { ...defaults.env, ...options?.env } });
  const run: Git["run"] = (args, options) => runGit(config, args, combine(options));
  const text = async (args: string[], options?: GitOptions) =>
    (await run(args, options)).output.toString().replace(/\n$/, "");
  return Object.assign(text, {
    run,
    entries: async (args: string[], options?: GitOptions) =>
      (await run(args, options)).output.toString("latin1").split("\0").slice(0, -1),
    with: (options: GitOptions) => createGit(config, combine(options)),
  });
}

/** The first `limit` bytes that git prints, or undefined if it fails. An agent can configure the repository, so git gets no secret. */
export function askGit(cwd: string, env: Env, args: string[], limit?: number): Promise<string | undefined> {
  const options = { cwd, env: toolEnv(env, []), limit, timeoutMs: QUESTION_TIMEOUT_MS };
  return runGit(["core.fsmonitor=false", "core.quotePath=false"], args, options).then(
    ({ output }) => output.toString("utf8", 0, limit),
    () => undefined,
  );
}

/** The reverse of `entries`. */
export function asInput(entries: string[]): Buffer {
  return Buffer.from(entries.map((entry) => `${entry}\0`).join(""), "latin1");
}

export function toBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

export function toText(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

/** The repeat is made here, since many callers take a failure for an answer, such as "there is no such file". */
async function runGit(config: string[], args: string[], options: GitOptions): ReturnType<Git["run"]> {
  for (let deaths = 1; ; deaths++) {
    const result = await runOnce(config, args, options);
    if (!("death" in result)) return result;
    await options.afterKill?.();
    if (deaths === MAX_DEATHS) throw failure(args, `${result.death}, ${deaths} times in a row`);
  }
}

async function runOnce(
  config: string[],
  args: string[],
  options: GitOptions,
): Promise<Awaited<ReturnType<Git["run"]>> | { death: string }> {
  const { cwd, env, input, allowExitOne, limit = MAX_OUTPUT, signal, timeoutMs = TIMEOUT_MS } = options;
  signal?.throwIfAborted();
  requireFreeDescriptors();
  const settings = [...config, ...(options.config ?? [])];
  // Not execa, which would add half to the cost of each of a task's thirty calls.
  const child = spawn("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], {
    cwd,
    env: env ?? {},
    // So that Ctrl-C in the terminal does not fail a step that the supervisor is about to wait for.
    detached: true,
  });
  const closed = once(child, "close");
  if (child.pid === undefined) await closed;
  // Git may end without reading all of it.
  child.stdin.on("error", () => {}).end(input);
  let stoppedFor: string | undefined;
  let cancelForce = () => {};
  const kill = (reason: string) => {
    if (stoppedFor) return;
    stoppedFor = reason;
    // With its helpers, such as ssh. One that has left the group must not keep the pipes, and so this call, open.
    if (child.pid && child.exitCode === null && child.signalCode === null) sendSignal(-child.pid, "SIGTERM");
    cancelForce = awakeTimeout(GRACE_MS, () => child.kill("SIGKILL"));
    for (const stream of child.stdio) stream?.destroy();
  };
  const onAbort = () => kill("it was stopped");
  signal?.addEventListener("abort", onAbort);
  const cancelTimeout = awakeTimeout(timeoutMs, () => kill(`it took more than ${timeoutMs / 60_000} minutes`));
  const chunks: Buffer[] = [];
  let size = 0;
  child.stdout.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) kill(`it printed more than ${limit / 2 ** 20} MB`);
  });
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-STDERR_TAIL);
  });
  await closed;
  cancelTimeout();
  cancelForce();
  signal?.removeEventListener("abort", onAbort);

  const { exitCode, signalCode } = child;
  if (signalCode && !stoppedFor) return { death: `it was killed by ${signalCode}` };
  const exitedWithOne = !stoppedFor && exitCode === 1 && allowExitOne === true;
  if ((exitCode === 0 && !stoppedFor) || exitedWithOne || size > (options.limit ?? size))
    return { output: Buffer.concat(chunks), exitedWithOne };
  throw failure(args, stoppedFor ?? (stderr.trim() || `it ended with exit code ${exitCode}`));
}

function failure([command]: string[], reason: string): Error {
  const message = `git ${command} failed: ${reason}`;
  const code = Object.entries(NO_ROOM).find(([, words]) => words.test(reason))?.[0];
  if (!code) return new Error(message);
  const cause = Object.assign(new Error(reason), { code });
  return new PolpoError("storage_failed", `${message}\nMake room on the disk, then try again.`, { cause });
}
