import { spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { PolpoError } from "../../../src/lib/errors.js";
import { connectTo } from "../../../src/stores/lock/address.js";
import { newest } from "../../../src/stores/lock/generations.js";
import { acquireLock, callHolder, type Lock } from "../../../src/stores/lock/lock.js";
import { MAX_MESSAGE_BYTES } from "../../../src/stores/lock/protocol.js";
import { tempDir } from "../../support/temp.js";
import { program } from "../programs/launch.js";

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

async function take(dir: string): Promise<Lock> {
  const result = await acquireLock(dir, "operation");
  if (!("lock" in result)) throw new Error(`held by ${result.holder.pid}`);
  onTestFinished(() => result.lock.release());
  return result.lock;
}

async function otherHolder(dir: string, env?: Record<string, string>) {
  const holder = program("contender")([dir], env);
  holder.child.stdin.write("\n");
  await expect.poll(holder.lines).toContain("won");
  return holder;
}

async function connect(dir: string): Promise<Socket> {
  return (await connectTo(join(dir, "lock"), newest(join(dir, "lock"))?.socket ?? "")) as Socket;
}

test("names its holder, is the owner's alone, and leaves one link behind", async () => {
  const dir = tempDir();
  expect(await callHolder(dir, 1)).toBeUndefined();
  for (let round = 0; round < 3; round++) {
    const lock = await take(dir);
    const holder = { pid: process.pid, role: "operation", since: expect.stringMatching(/Z$/) };
    expect(await acquireLock(dir, "supervisor")).toEqual({ holder });
    expect(fs.statSync(join(dir, "lock", String(round + 1))).mode & 0o777).toBe(0o600);
    await lock.release();
  }
  expect(await callHolder(dir, 1)).toBeUndefined();
  // `node --test` refuses to walk a project that has a dangling link.
  expect(fs.readdirSync(join(dir, "lock")).sort()).toEqual(["3", fs.readlinkSync(join(dir, "lock/3"))]);
});

test("has one winner in each race of processes, after each holder is killed", async () => {
  const dir = tempDir();
  const start = program("contender");
  let racers = Array.from({ length: 6 }, () => start([dir]));
  for (let round = 1; racers.length > 1; round++) {
    await expect.poll(() => racers.every(({ lines }) => lines().length === round)).toBe(true);
    for (const { child } of racers) child.stdin.write("\n");
    await expect.poll(() => racers.every(({ lines }) => lines().length > round)).toBe(true);
    const winner = racers.find(({ lines }) => lines()[round] === "won");
    racers = racers.filter((racer) => racer !== winner);
    expect(racers.map(({ lines }) => lines()[round])).toEqual(racers.map(() => `lost to ${winner?.child.pid}`));
    winner?.child.kill("SIGKILL");
    await winner?.ended;
  }
});

test("a contender that stalls while generations pass does not win a swept one", async () => {
  const dir = tempDir();
  await (await take(dir)).release();
  await take(dir);
  vi.spyOn(fs, "readdirSync").mockReturnValueOnce([]);
  expect(await acquireLock(dir, "supervisor")).toMatchObject({ holder: { role: "operation" } });
});

test.each([process.platform, "darwin"])("works by a long path, a link to it and any TMPDIR on %s", async (platform) => {
  const long = join(tempDir(), "é".repeat(100), "x".repeat(200));
  const link = join(tempDir(), "link");
  const holder = await otherHolder(long, { TMPDIR: tempDir() });
  fs.symlinkSync(long, link);
  vi.spyOn(process, "platform", "get").mockReturnValue(platform as NodeJS.Platform);
  for (const dir of [long, link]) expect(await callHolder(dir, "hello")).toEqual({ reply: "hello" });
  holder.child.kill("SIGKILL");
  await holder.ended;
  await take(long);
  expect(await acquireLock(link, "supervisor")).toMatchObject({ holder: { pid: process.pid } });
});

test("a request waits for serve, and errors cross with their code", async () => {
  const dir = tempDir();
  const lock = await take(dir);
  const large = "🐙\n".repeat(500_000);
  const early = callHolder(dir, large);
  await acquireLock(dir, "operation");
  lock.serve(async (request) => {
    if (request === "known") throw new PolpoError("not_found", "No such task.");
    if (request === "bug") throw new TypeError("oops");
    return request === "huge" ? "x".repeat(MAX_MESSAGE_BYTES) : request;
  });
  expect((await early)?.reply === large).toBe(true);
  expect(await callHolder(dir, undefined)).toEqual({ reply: undefined });
  await expect(callHolder(dir, "known")).rejects.toMatchObject({ code: "not_found", message: "No such task." });
  await expect(callHolder(dir, "bug")).rejects.toMatchObject({ code: "internal", message: "oops" });
  await expect(callHolder(dir, "huge")).rejects.toThrow("64 MB");
  await expect(callHolder(dir, "x".repeat(MAX_MESSAGE_BYTES))).rejects.toThrow("64 MB");
});

test("release turns away what was not started, and lets what was reply", async () => {
  const dir = tempDir();
  const idle = await take(dir);
  const waiting = callHolder(dir, 1);
  await acquireLock(dir, "operation");
  await idle.release();
  expect(await waiting).toBeUndefined();

  const busy = await take(dir);
  const handler = vi.fn((request: unknown, signal: AbortSignal) =>
    request === "polite" ? once(signal, "abort").then(() => "bye") : new Promise(() => {}),
  );
  busy.serve(handler);
  const calls = Promise.allSettled([callHolder(dir, "polite"), callHolder(dir, "deaf")]);
  await expect.poll(() => handler.mock.calls.length).toBe(2);
  await busy.release();
  expect(await calls).toMatchObject([{ value: { reply: "bye" } }, { reason: { code: "unreachable" } }]);
});

test("keep-alives carry a long request, and an abort reaches its handler", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const dir = tempDir();
  const abort = new AbortController();
  const lock = await take(dir);
  const handled = new Promise<AbortSignal>((resolve) => lock.serve((_, signal) => new Promise(() => resolve(signal))));
  const outcome = callHolder(dir, 1, { signal: abort.signal }).catch((error) => error);
  const signal = await handled;
  for (let second = 0; second < 120; second++) {
    vi.advanceTimersByTime(1000);
    await new Promise(setImmediate);
  }
  abort.abort();
  expect(await outcome).toMatchObject({ code: "aborted" });
  await expect.poll(() => signal.aborted).toBe(true);
});

test("a holder that dies midway leaves the outcome open", async () => {
  const dir = tempDir();
  const holder = await otherHolder(dir);
  const outcome = callHolder(dir, "hang").catch((error) => error);
  await expect.poll(holder.lines).toContain("handling hang");
  holder.child.kill("SIGKILL");
  expect(await outcome).toMatchObject({ code: "unreachable", message: expect.stringContaining("may or may not") });
});

test("a stopped holder keeps the lock, is named, and drops a request that was given up", async () => {
  const dir = tempDir();
  const { child, lines } = await otherHolder(dir);
  child.kill("SIGSTOP");
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const outcome = callHolder(dir, "stale").catch((error) => error);
  await vi.waitUntil(() => vi.getTimerCount() > 0, { timeout: 20_000 });
  vi.advanceTimersByTime(20_000);
  expect(await outcome).toMatchObject({ code: "unreachable", message: expect.stringContaining(`-CONT ${child.pid}`) });
  // More than the socket's queue holds.
  for (let n = 0; n < 530; n++)
    expect(await acquireLock(dir, "operation")).toMatchObject({ holder: { pid: child.pid } });
  child.kill("SIGCONT");
  expect(await callHolder(dir, "fresh")).toEqual({ reply: "fresh" });
  await expect.poll(lines).toEqual(["ready", "won", "handling fresh"]);
});

test.each([
  ["nonsense\n", "not of its protocol"],
  ['{"v":1,"type":"request"}\n', "different releases"],
])("answers %j with an error", async (line, expected) => {
  const dir = tempDir();
  await take(dir);
  const socket = await connect(dir);
  socket.write(line);
  expect(await text(socket)).toContain(expected);
});

test("sweeps what a process left that was killed while it took the lock", async () => {
  const dir = tempDir();
  const { pid } = spawnSync(process.execPath, ["-e", "0"]);
  const stray = join(dir, "lock", `operation-${pid}-${Date.now().toString(36)}-x.sock`);
  fs.mkdirSync(join(dir, "lock"));
  fs.writeFileSync(stray, "");
  const attempt = await acquireLock(dir, "operation");
  if ("lock" in attempt) await attempt.lock.release();
  expect(fs.existsSync(stray)).toBe(false);
});
