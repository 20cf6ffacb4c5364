import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { reply } from "../../scripts/demo/script.mjs";
import { root } from "../../scripts/root.mjs";
import type { StoredEvent } from "../../src/domain/events/events.js";
import type { MissionReport, TaskDetail } from "../../src/domain/views.js";
import { cli } from "../support/cli.js";
import { git } from "../support/git.js";
import { startModelServer } from "../support/model-server.js";
import { endRunners } from "../support/project.js";
import { hasSandbox } from "../support/sandbox.js";
import { tempDir } from "../support/temp.js";

test("the example answers a question from memory, fixes a failing test and ends green", async () => {
  const { exitCode, stdout, stderr, copies } = await demo();
  expect(exitCode, stdout + stderr).toBe(0);
  const [dir = ""] = copies;
  expect(stdout).toContain("scripted model");
  expect(stdout + stderr).not.toMatch(/warning/i);
  expect(stdout.includes("without a sandbox")).toBe(!hasSandbox);
  expect(git(dir, "log", "--format=%s", "polpo/receipts").split("\n")).toHaveLength(4);
  expect(stdout).toContain(`The project's copy is in ${dir}`);

  const [, steps = ""] = /^ {2}(cd .*\n.* mission merge .*)$/m.exec(stdout) ?? [];
  expect(existsSync(join(dir, "src/tax.js"))).toBe(false);
  await execa("sh", ["-ec", steps], { cwd: tempDir() });
  expect(git(dir, "rev-parse", "HEAD")).toBe(git(dir, "rev-parse", "polpo/receipts"));

  const polpo = async (...args: string[]) =>
    (await execa(process.execPath, [join(root, "dist/bin.js"), ...args, "--json"], { cwd: dir })).stdout;
  const show = async (title: string): Promise<TaskDetail> => JSON.parse(await polpo("task", "show", title));
  const [money, tax, receipt] = await Promise.all([
    show("Format money"),
    show("Add sales tax"),
    show("Print a receipt"),
  ]);
  const passed = { status: "done", verified: true, retries: 0 };
  expect(money).toMatchObject({ ...passed, fixAttempts: 1, questionRounds: 0 });
  expect(receipt).toMatchObject({ ...passed, fixAttempts: 0, questionRounds: 0 });
  expect(tax).toMatchObject({ ...passed, fixAttempts: 0, questionRounds: 1 });
  expect(tax.questions).toMatchObject([
    { question: expect.stringContaining("Which sales tax rate"), answer: expect.stringContaining("8.25%") },
  ]);
  expect(readFileSync(join(dir, "src/tax.js"), "utf8")).toContain("8.25");

  const events: StoredEvent[] = (await polpo("events")).split("\n").map((line) => JSON.parse(line));
  const moves = events.flatMap((event) => (event.type === "task:transition" ? [event.data] : []));
  const when = (task: TaskDetail, status: string) =>
    moves.findIndex(({ taskId, to }) => taskId === task.id && to === status);
  const [started, ended] = ["execution", "done"].map((status) => [when(money, status), when(tax, status)]);
  expect(Math.max(...started)).toBeLessThan(Math.min(...ended));
  expect(when(receipt, "execution")).toBeGreaterThan(Math.max(...ended));

  const tests = await execa("npm", ["test"], { cwd: dir });
  expect(tests.stdout).toMatch(/ pass 6\b/);
  expect((await execa(process.execPath, ["src/main.js"], { cwd: dir })).stdout).toMatch(/Total +\$1,322\.27$/);
  expect(existsSync(join(root, "examples/invoices/src/money.js"))).toBe(false);
});

test("the release example escalates, heeds its judges, and passes both gates in time and within budget", async () => {
  const { exitCode, stdout, stderr, copies } = await demo("--example", "release");
  expect(exitCode, stdout + stderr).toBe(0);
  for (const line of [
    "Bump the version: task escalated: step 1, fallback",
    "Bump the version: senior is working",
    "scored 2 of 5 by 3 judges",
    'Quality gate passed: "ready"',
    'Announce the release: nobody decided in time: the gate "last call" approves it',
    "Write the release notes: its checks failed before and pass now; the audit found it complete; scored 4.66",
    "4.66 of 5 (threshold 4)",
    "of 500,000 tokens, cost $0.00 of $2.00",
    "created ANNOUNCEMENT.md",
  ]) {
    expect(stdout).toContain(line);
  }
  expect(stdout).toMatch(/deadline +\S+ \(met\)/);
  const show = async (...args: string[]) => (await cli(args, { cwd: copies[0] })).stdout;
  expect(await show("task", "show", "Write the release notes")).toMatch(/upgrading: 5 \(weight 2\)\n +5: It names/);
  expect(await show("task", "show", "Announce the release")).toContain('gate "last call": approved');
  expect(await show("mission", "show", "release")).toMatch(/Quality gates\n +passed +ready/);
});

test("--model runs the same mission on that model, and other options reach the command", async () => {
  const server = await startModelServer(reply);
  onTestFinished(() => server.close());
  const { exitCode, stdout, stderr } = await demo("--model", "mine:big:7b", "--base-url", server.baseUrl, "--json");
  expect(exitCode, stdout + stderr).toBe(0);
  const report: MissionReport = JSON.parse(stdout);
  expect(report).toMatchObject({ name: "receipts", allPassed: true });
  expect(new Set(server.requests.map((request) => request.model))).toEqual(new Set(["big:7b"]));
  expect(stderr).not.toContain("scripted");
});

test("a real model without its key is refused, naming the variable, before any request", async () => {
  const server = await startModelServer(reply);
  onTestFinished(() => server.close());
  const { exitCode, stdout, stderr } = await demo("--model", "openai:gpt-5", "--base-url", server.baseUrl);
  expect({ exitCode, requests: server.requests }).toEqual({ exitCode: 2, requests: [] });
  expect(stderr).toContain("OPENAI_API_KEY");
  expect(stdout).toContain("Nothing was run");
});

test.each([
  [["--model", "nowhere:big"], "nowhere"],
  [["--example", "other"], "invoices, release"],
  [["--model"], "argument missing"],
  [["--base-url", "unused"], "needs --model"],
])("%j is refused as bad input", async (args, cause) => {
  const { exitCode, stderr } = await demo(...args);
  expect(exitCode).toBe(2);
  expect(stderr).toContain(cause);
});

async function demo(...args: string[]) {
  const temp = tempDir();
  const findCopies = () =>
    readdirSync(temp)
      .filter((name) => name.startsWith("polpo-example-"))
      .map((name) => join(temp, name));
  const run = execa(process.execPath, [join(root, "scripts/demo.mjs"), ...args], {
    env: { TMPDIR: temp },
    reject: false,
  });
  onTestFinished(async () => {
    run.kill();
    await run;
    await Promise.all(findCopies().map(endRunners));
  });
  const { exitCode, stdout, stderr } = await run;
  return { exitCode, stdout, stderr, copies: findCopies() };
}
