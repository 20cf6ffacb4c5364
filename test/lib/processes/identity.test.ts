import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { identify, isAlive, signalProcess } from "../../../src/lib/processes/identity.js";
import { psTable } from "../../../src/lib/processes/table.js";
import { startBystander } from "./helpers.js";

test("a pid that now belongs to another program counts as dead and is not signalled", async () => {
  const bystander = startBystander();
  const earlier = { pid: bystander.pid, started: "some other time" };
  expect(isAlive(earlier)).toBe(false);
  expect(signalProcess(earlier, "SIGKILL")).toBe(false);
  expect(isAlive(bystander)).toBe(true);
  expect(signalProcess(bystander, "SIGKILL")).toBe(true);
  await expect.poll(() => isAlive(bystander)).toBe(false);
});

test.each([0, -1, 1.5, Number.NaN])("%d names no process", (pid) => expect(identify(pid)).toBeUndefined());

test("a zombie counts as gone", async () => {
  const parent = spawn("sh", ["-c", "sleep 300 & echo $!; exec cat"]);
  onTestFinished(() => void parent.kill("SIGKILL"));
  const pid = Number(String(await once(parent.stdout, "data")));
  // The shell would collect its child, so that lives until cat has taken over and answers.
  parent.stdin.write("x");
  await once(parent.stdout, "data");
  process.kill(pid, "SIGKILL");
  await expect.poll(() => identify(pid)).toBeUndefined();
  expect(psTable.get(pid)).toBeUndefined();
  expect(process.kill(pid, 0)).toBe(true);
});

test("ps shows a process's parent, group and environment", () => {
  const { pid } = startBystander();
  const info = psTable.get(pid);
  expect(info).toMatchObject({ pid, parent: process.pid, session: pid });
  expect(psTable.list()).toContainEqual(info);
  expect(psTable.inheritance()(pid)).toContain("PATH=");
});
