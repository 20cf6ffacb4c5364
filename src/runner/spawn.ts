import fs from "node:fs";
import { Socket } from "node:net";
import { fileURLToPath } from "node:url";
import type { Env } from "../domain/config/model.js";
import type { RunConfig, RunSecrets } from "../domain/runs/run.js";
import { PolpoError } from "../lib/errors.js";
import { PACKAGE_ROOT } from "../lib/package-root.js";
import { requireFreeDescriptors } from "../lib/processes/descriptors.js";
import { type Assignment, type StartArguments, toArgv } from "./assignment.js";

const BUNDLE = fileURLToPath(new URL("dist/runner-bundle.cjs", PACKAGE_ROOT));
const ENTRY = fileURLToPath(new URL("dist/runner.cjs", PACKAGE_ROOT));

/** What Node and the system's libraries read before the runner's first line runs. */
const START_UP_VARIABLE =
  /^(PATH|HOME|TMPDIR|TZ|LANG|LC_\w+|SSL_CERT_\w+|OPENSSL_CONF|(DY)?LD_LIBRARY_PATH|NODE_(EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED|USE_\w+|V8_COVERAGE)|(HTTPS?|NO)_PROXY)$/i;
const INSPECTOR_FLAG = /(?<=^|\s)(--(inspect-port|debug-port|inspect-publish-uid)[= ]\S+|--inspect\S*)/g;

/** All that is settled when a runner starts. Runners of one kind can stand in for each other. */
export interface RunnerKind extends Omit<StartArguments, "spareLog"> {
  env: Env;
}

/** A runner that has no run yet. It exits by itself if this process ends first. */
export interface IdleRunner {
  /** Undefined if the process could not be started. */
  pid: number | undefined;
  /** Resolves, with how it ended, and never rejects. */
  ended: Promise<string>;
  assign(assignment: Assignment): void;
  /** Resolves once it is gone. */
  kill(): Promise<void>;
}

/** Starts a detached runner, which never keeps this process alive and outlives it once assigned. */
export async function startRunner(
  kind: RunnerKind,
  options: { cwd: string; logFile: string; isSpare?: boolean },
): Promise<IdleRunner> {
  if (!fs.existsSync(BUNDLE)) {
    throw new PolpoError("internal", `The runner's bundle ${BUNDLE} is missing. Run "npm run build", or reinstall.`);
  }
  const { execa } = await import("execa");
  // A descriptor, not a pipe: a runner that wrote to a dead supervisor's pipe would die with it.
  const log = fs.openSync(options.logFile, "a", 0o600);
  try {
    const argv = toArgv({ ...kind, spareLog: options.isSpare ? options.logFile : undefined });
    requireFreeDescriptors();
    const child = execa(process.execPath, [ENTRY, ...argv], {
      cwd: options.cwd,
      env: kind.env,
      extendEnv: false,
      detached: true,
      cleanup: false,
      reject: false,
      // execa takes any descriptor, though its types list only the first few.
      stdio: ["pipe", "ignore", log as 2],
    });
    child.unref();
    if (child.stdin instanceof Socket) child.stdin.unref();
    return {
      pid: child.pid,
      ended: child.then(({ exitCode, signal, shortMessage }) => {
        if (signal) return `was killed by ${signal}`;
        return exitCode === undefined ? `could not be started (${shortMessage})` : `exited with code ${exitCode}`;
      }),
      assign: (assignment) => void child.stdin.end(`${JSON.stringify(assignment)}\n`),
      async kill() {
        child.ref();
        child.kill("SIGKILL");
        await child;
      },
    };
  } finally {
    fs.closeSync(log);
  }
}

export function kindFor({ model }: RunConfig, secrets: RunSecrets, env: Env): RunnerKind {
  return { api: model?.api ?? "", hasMcp: Boolean(model && secrets.mcpServers?.length), env: startUpEnv(env) };
}

/** Changes when the bundle is built or installed again. */
export function bundleStamp(): string {
  const stats = fs.statSync(BUNDLE, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.ctimeMs}`;
}

function startUpEnv(env: Env): Env {
  const nodeOptions = env.NODE_OPTIONS?.replace(INSPECTOR_FLAG, "").trim();
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => START_UP_VARIABLE.test(name))),
    ...(nodeOptions && { NODE_OPTIONS: nodeOptions }),
  };
}
