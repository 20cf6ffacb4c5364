import { execFile, execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { root } from "../root.mjs";
import { newFolder } from "./project.mjs";

export const BIN = join(root, "dist/bin.js");
export const subject = (name) => join(root, "scripts/bench/subjects", name);

/** Without NODE_OPTIONS and NODE_EXTRA_CA_CERTS, which would slow the baselines and so flatter every ratio. */
function bareEnv() {
  const { PATH, HOME, TMPDIR, XDG_STATE_HOME } = process.env;
  return { PATH, HOME, TMPDIR, XDG_STATE_HOME };
}

/** Resolves with what the program printed. The promise has the process as `child`. */
export function run(program, args, options) {
  return promisify(execFile)(program, args, { env: bareEnv(), maxBuffer: 2 ** 28, ...options });
}

export function node(args, options) {
  return run(process.execPath, args, options);
}

let python;

/** Of a Node process and all its descendants: `cpuMs`, user and system time together, and the largest one's `peakMb`. */
export async function usageOf(args, options) {
  // A version manager's shim would change the PATH of what is measured.
  python ??= execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();
  return JSON.parse((await run(python, ["-IS", subject("usage.py"), process.execPath, ...args], options)).stdout);
}

/** The same for a `polpo` command, with its `wallMs`, the supervisor's `ownMs` and the number of its `children`. */
export async function usageOfPolpo(args) {
  const file = join(newFolder(), "probe.json");
  const env = { ...bareEnv(), BENCH_PROBE: file };
  const start = performance.now();
  const usage = await usageOf(["--require", subject("probe.cjs"), BIN, ...args], { env });
  return { ...usage, wallMs: performance.now() - start, ...JSON.parse(readFileSync(file, "utf8")) };
}

/** Runs a case of subjects/library.mjs in a process of its own, and gives its result. */
export async function inLibrary(name, input, flags = []) {
  const { stdout } = await node([...flags, subject("library.mjs"), name, JSON.stringify(input)]);
  return JSON.parse(stdout);
}

export function megabytesOf(pid) {
  return Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)])) / 1024;
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
