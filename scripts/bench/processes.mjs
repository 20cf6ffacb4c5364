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

/** The user and system time of a Node process and of every descendant that was waited for, as the kernel counts it. */
export async function cpuOf(args, options) {
  // With a socket for its input, bash would read ~/.bashrc and count what that starts.
  const shell = ["--norc", "-c", '"$@" >/dev/null && times', "bash"];
  const { stdout } = await run("bash", [...shell, process.execPath, ...args], options);
  const children = stdout.trim().split("\n")[1];
  return [...children.matchAll(/(\d+)m([\d.]+)s/g)].reduce((sum, [, m, s]) => sum + (m * 60 + Number(s)) * 1000, 0);
}

/** The same for a `polpo` command. A runner that outlived it would go uncounted, so that is an error. */
export async function cpuOfPolpo(args) {
  const file = join(newFolder(), "probe.json");
  const env = { ...bareEnv(), BENCH_PROBE: file };
  const totalMs = await cpuOf(["--require", subject("probe.cjs"), BIN, ...args], { env });
  const { uncounted, ...probe } = JSON.parse(readFileSync(file, "utf8"));
  if (uncounted > 0) throw new Error(`${uncounted} processes outlived the supervisor, so their CPU is not known.`);
  return { totalMs, ...probe };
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
