import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { hostPid } from "../../support/sandbox.js";
import { isRunning } from "../../support/scripts.js";
import { acpProject, DONE, PATIENCE } from "./harness.js";

const node = (code: string) => ({ acp: { args: ["-e", code] } });
const impatient = { settings: { staleThreshold: 4000, tickInterval: 250 } };
const stops = (stopReason: string) => [{ say: "Done.", answer: { stopReason } }];
const work = { say: "I began with a.txt.", tool: "edit", path: "a.txt", content: "a" };

test.each([
  ["is missing", [], { acp: { command: "./no-such-agent" } }, "was not found"],
  ["exits at once", [], node("console.error('bad flag')"), "exited with code 0, after printing: bad flag"],
  [
    "prints rubbish and hangs",
    [],
    { ...node("setInterval(() => console.log('<>'), 50)"), ...impatient },
    "no answer to initialize",
  ],
  ["needs authentication", [], { start: "auth" }, "needs authentication"],
  ["speaks another version", [], { start: "newer" }, "version 99"],
  ["cannot reach a server", [], { agent: { mcpServers: { m: { url: "http://127.0.0.1:1" } } } }, "over HTTP"],
  ["lacks its mode", [], { acp: { mode: "calm" }, modes: ["auto", "plan"] }, "Set acp.mode to one of: auto, plan"],
  ["would lack an MCP server", [], { agent: { mcpServers: { m: { command: "no-such-server" } } } }, "was not found"],
  ["refuses", stops("refusal"), {}, "refused to go on"],
  ["runs out of tokens", stops("max_tokens"), {}, "limit of tokens"],
  ["runs out of requests", stops("max_turn_requests"), {}, "limit of model calls"],
  ["cancels by itself", stops("cancelled"), {}, "stopped unasked"],
  ["says nothing", [], {}, "without a word"],
  ["reports an error", [{ say: "Done.", error: "quota" }], {}, "failed: quota"],
  ["keeps exiting midway", [{ say: "Done.", exit: 0 }], {}, "exited with code 0"],
  ["passes maxTurns", [work, work, work, ...DONE], { agent: { maxTurns: 2 } }, "all 2 of its turns"],
  ["falls silent", [{ hang: true }], impatient, "sign of life"],
])("a program that %s fails its task", async (_, steps, options, message) => {
  const p = await acpProject([steps], options);
  expect(await p.run()).toMatchObject({ status: "failed", failure: { message: expect.stringContaining(message) } });
});

test.each([
  ["error", ["new", "load", "new"]],
  ["exit", ["new", "load", "new"]],
  ["none", ["new", "new"]],
])("after a crash, with a reload that is %s, it starts afresh with a summary", async (reload, sessions) => {
  const p = await acpProject([[work, { exit: 1 }], DONE], { reload });

  expect(await p.run()).toMatchObject({ status: "done", retries: 0 });
  expect(p.heard("session")).toEqual(sessions);
  expect(p.heard("prompt")[1]).toMatch(/# Task: a[\s\S]*Your work so far[\s\S]*I began with a\.txt/);
  expect(p.read("a.txt")).toBe("a");
});

test("a session that brings its program down is reloaded only once", async () => {
  const p = await acpProject([[work, { exit: 1 }], [{ exit: 1 }], DONE]);

  expect(await p.run()).toMatchObject({ status: "done", retries: 0 });
  expect(p.heard("session")).toEqual(["new", "load", "new"]);
  expect(p.warnings()).toContain("could not reload its session");
});

test.each([
  ["finish", "done", ["new"]],
  ["cancel", "failed", ["new"]],
  ["timeout", "failed", ["new"]],
  ["SIGTERM", "done", ["new", "load"]],
  ["SIGKILL", "done", ["new", "load"]],
])("on %s, the program and its children end, and a bystander lives", async (how, status, sessions) => {
  const bystander = spawn("sleep", ["300"]);
  onTestFinished(() => void bystander.kill());
  const p = await acpProject([[{ ...work, child: true }, how === "finish" ? DONE[0] : { hang: true }], DONE]);
  const id = await p.start(how === "timeout" ? { maxDuration: 6000 } : {});
  await expect.poll(() => p.heard("pids").length, PATIENCE).toBe(2);
  if (how === "cancel") await p.polpo.tasks.cancel({ id });
  if (how.startsWith("SIG")) await p.signalRunner(how);
  await p.until(id, status);

  await expect.poll(() => p.heard("pids").map(hostPid).filter(isRunning), PATIENCE).toEqual([]);
  expect([isRunning(bystander.pid ?? 0), p.heard("session")]).toEqual([true, sessions]);
});
