// A throwaway PostgreSQL server for the tests and the soak. It never touches a cluster that the machine already has.
import { execFile, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const DEBIAN_ROOT = "/usr/lib/postgresql";
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];
const MAX_STARTS = 100;
/** Without fsync a commit still outlives a killed server, since the system holds it. */
const SETTINGS = {
  listen_addresses: "127.0.0.1",
  unix_socket_directories: "",
  fsync: "off",
  shared_buffers: "32MB",
  dynamic_shared_memory_type: "mmap",
  max_connections: 200,
};

/**
 * Starts a server on a free loopback port, in a temp folder. `kill` ends it with SIGKILL, `start` brings it back on the
 * same port, and `stop` removes it, as the end of this process does too. `overrides` are PostgreSQL settings.
 */
export async function startPostgres(overrides = {}) {
  const bin = findPrograms();
  const dir = mkdtempSync(join(tmpdir(), "polpo-postgres-"));
  const user = process.getuid() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : undefined;
  const options = { ...user, cwd: dir, env: { PATH: process.env.PATH, LC_ALL: "C" } };
  const [data, passwordFile] = [join(dir, "data"), join(dir, "password")];
  const [password, port] = [randomBytes(12).toString("hex"), await freePort()];
  let server;

  const remove = () => rmSync(dir, { recursive: true, force: true, maxRetries: 10 });
  const forget = atTheEnd(() => {
    server?.kill("SIGQUIT");
    remove();
  });

  async function end(signal) {
    const last = server;
    server = undefined;
    if (last?.kill(signal)) await once(last, "close");
  }

  async function start() {
    const settings = Object.entries({ ...SETTINGS, ...overrides, port }).flatMap(([name, value]) => [
      "-c",
      `${name}=${value}`,
    ]);
    for (let starts = 1; !server; starts++) {
      server = spawn(join(bin, "postgres"), ["-D", data, ...settings], {
        ...options,
        stdio: ["ignore", "ignore", "pipe"],
      });
      const failure = await readyOrFailure(server);
      if (failure === undefined) return;
      server = undefined;
      // The children of a killed server take a moment to notice.
      if (starts === MAX_STARTS || !/still in use|already in use/.test(failure))
        throw new Error(`PostgreSQL did not start:\n${failure}`);
      await sleep(100);
    }
  }

  async function stop() {
    await end("SIGQUIT");
    remove();
    forget();
  }

  try {
    writeFileSync(passwordFile, password);
    if (user) for (const path of [dir, passwordFile]) chownSync(path, user.uid, user.gid);
    const args = ["-D", data, "-U", "polpo", "-A", "password", "--pwfile", passwordFile, "-E", "UTF8", "--no-sync"];
    await promisify(execFile)(join(bin, "initdb"), args, options);
    await start();
  } catch (error) {
    await stop();
    throw error;
  }
  return { url: `postgres://polpo:${password}@127.0.0.1:${port}/postgres`, kill: () => end("SIGKILL"), start, stop };
}

/** The folder of Debian's newest version, or else one on the PATH. */
function findPrograms() {
  const versions = existsSync(DEBIAN_ROOT) ? readdirSync(DEBIAN_ROOT).sort((a, b) => b - a) : [];
  const folders = [...versions.map((v) => join(DEBIAN_ROOT, v, "bin")), ...(process.env.PATH ?? "").split(delimiter)];
  const found = folders.find((folder) => ["initdb", "postgres"].every((name) => existsSync(join(folder, name))));
  if (found) return found;
  throw new Error(
    "PostgreSQL's server is not installed. Run `sudo apt-get install postgresql`, or put it on the PATH.",
  );
}

/** PostgreSQL refuses to run as root. */
function idOfNobody(flag) {
  return Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Resolves with nothing once the server takes connections, or with what it printed if it ends first. */
function readyOrFailure(server) {
  return new Promise((resolve) => {
    let printed = "";
    server.stderr.setEncoding("utf8").on("data", (text) => {
      printed = (printed + text).slice(-10_000);
      if (printed.includes("ready to accept connections")) resolve(undefined);
    });
    server.on("error", (error) => resolve(error.message)).on("close", () => resolve(printed));
  });
}

/** Has `cleanUp` run when this process ends, by a signal too. Returns how to call that off. */
function atTheEnd(cleanUp) {
  function onSignal(signal) {
    cleanUp();
    forget();
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  }
  function forget() {
    process.off("exit", cleanUp);
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
  process.on("exit", cleanUp);
  for (const signal of SIGNALS) process.on(signal, onSignal);
  return forget;
}
