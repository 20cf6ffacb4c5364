import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { scoring, until } from "../review/support.js";
import { cli, cliJson, startCli } from "../support/cli.js";
import { awayFromMidnight } from "../support/day.js";
import { call, type ModelRequest } from "../support/model-server.js";
import { type ScriptedProject, scriptedProject } from "../support/project.js";
import { dataOf, fileTask, gate, isRunning, never, requestsTo, titleOf } from "../support/scripts.js";

// Every scripted call takes 120 tokens and costs $0.0006.
const endless = ({ turn }: ModelRequest) => call("write", { path: "notes.txt", content: `${turn}` });
const takes = (calls: number) => (request: ModelRequest) => (request.turn < calls - 1 ? endless(request) : "Done.");
const turnsOf = ({ server }: ScriptedProject) => requestsTo(server, "coder").map(({ turn }) => turn);

async function supervised(project: ScriptedProject, overrides = {}) {
  const polpo = await project.open(overrides);
  await polpo.start();
  const reaches = (status: string, id = "a") =>
    until(() => polpo.tasks.show({ id }).then((task) => task.status === status && task));
  return { polpo, reaches };
}

afterEach(() => vi.useRealTimers());

test.each([
  ["task", { usd: 0.003 }],
  ["mission", { tokens: 600 }],
  ["day", { usd: 0.003 }],
])("a %s's cap of %o stops the run, and approving goes on in the same conversation", async (scope, budget) => {
  await awayFromMidnight();
  const on = (one: string) => (one === scope ? { budget } : {});
  const project = await scriptedProject(takes(7), { settings: on("day") });
  const { polpo, reaches } = await supervised(project);
  await polpo.missions.execute({ definition: { name: "m", ...on("mission"), tasks: [{ title: "a", ...on("task") }] } });

  await reaches("awaiting_approval");
  expect(turnsOf(project)).toEqual([0, 1, 2, 3, 4]);
  const account = { scope, cap: budget, spent: { tokens: 600, usd: 0.003 } };
  expect(await polpo.budgets.show()).toContainEqual(expect.objectContaining(account));
  await polpo.approvals.approve({ id: "a" });

  expect(await reaches("done")).toMatchObject({ retries: 0, usage: { tokens: 840 } });
  expect(turnsOf(project)).toEqual([0, 1, 2, 3, 4, 5, 6]);
  expect(dataOf(polpo.events, "budget:warning")).toMatchObject([{ scope }]);
  expect(dataOf(polpo.events, "budget:exceeded")).toMatchObject([account]);
  expect(dataOf(polpo.events, "agent:spawned")).toHaveLength(2);
});

test("four agents under one cap overshoot by at most a call each, with their supervisor killed halfway", async () => {
  const halfway = gate();
  const tasks = ["a", "b", "c", "d"].map((title) => ({ title }));
  const mission = (tokens: number) => JSON.stringify({ name: "m", budget: { tokens }, tasks });
  let script = endless;
  const project = await scriptedProject(
    async (request) => {
      if (request.turn === 5) await halfway.opened;
      return script(request);
    },
    { settings: { maxConcurrency: 4 }, files: { "m.json": mission(40 * 120) } },
  );
  const here = { cwd: project.dir };
  const { requests } = project.server;
  const first = startCli(["run", "m.json"], here);
  await until(() => requests.length === 24);
  const runners = (await (await project.open()).status.show()).runs.map(({ pid }) => pid as number);
  first.child.kill("SIGKILL");
  await first.exited;
  halfway.open();
  await until(() => !runners.some(isRunning));
  expect(runners).toHaveLength(4);

  const stopped = await cliJson(["run", "m.json"], here);
  expect(requests.length).toBeGreaterThanOrEqual(40);
  expect(requests.length).toBeLessThan(44);
  expect(stopped).toMatchObject({ code: 3, json: { usage: { tokens: requests.length * 120 } } });
  expect((await cli(["budget"], here)).stdout).toMatch(/mission +m +\$0\.02\d+ +[\d,]+ of 4,800, spent/);

  script = () => ({ text: "Done." });
  writeFileSync(join(project.dir, "m.json"), mission(10_000));
  const resumed = await cliJson(["run", "m.json"], here);
  expect(resumed).toMatchObject({ code: 0, json: { missionId: stopped.json.missionId } });
  expect(resumed.json.usage.tokens).toBe(requests.length * 120);
  expect(new Set(requests.map((request) => `${titleOf(request)} ${request.turn}`)).size).toBe(requests.length);
  expect((await cli(["events", "--json"], here)).stdout.match(/"budget:\w+"/g)).toEqual([
    '"budget:warning"',
    '"budget:exceeded"',
  ]);
});

test("a cap of 0 starts nothing, one task asks for all, and `budget set` releases them", async () => {
  const project = await scriptedProject(() => "Done.", {
    files: { "m.json": JSON.stringify({ name: "m", budget: { usd: 0 }, tasks: [{ title: "a" }, { title: "b" }] }) },
  });
  const here = { cwd: project.dir };
  expect(await cliJson(["run", "m.json"], here)).toMatchObject({
    code: 3,
    json: { tasks: [{ status: "awaiting_approval" }, { waitingOn: expect.stringContaining("a higher cap") }] },
  });
  const polpo = await project.open();
  await expect(polpo.approvals.approve({ id: "a" })).rejects.toThrow("Give a higher cap");
  for (const input of [{}, { usd: -1 }, { tokens: 1.5 }, { task: "a", mission: "m", usd: 1 }]) {
    await expect(polpo.budgets.set(input)).rejects.toMatchObject({ code: "invalid_input" });
  }
  expect(project.server.requests).toEqual([]);
  expect((await cli(["budget", "set", "--mission", "m", "--usd", "1"], here)).stdout).toContain("$0.00 of $1.00");
  expect((await cli(["run", "m.json"], here)).code).toBe(0);
});

test.each([
  ["answer", "Should I use JWT or sessions?", [], call("submit_answer", { answer: "JWT." }), 2],
  ["judge", "Done.", [{ type: "llm_review" as const, criteria: "Tidy", dimensions: ["quality"] }], scoring(5), 1],
])("the orchestrator's call to %s waits at a cap, and counts", async (_, said, expectations, verdict, agentCalls) => {
  const project = await scriptedProject(({ model, turn }) => (model === "brain" ? verdict : turn ? "Done." : said), {
    settings: { reviewers: 1 },
  });
  const { polpo, reaches } = await supervised(project);
  await polpo.tasks.add({ title: "a", expectations, budget: { tokens: 120 } });
  await reaches("awaiting_approval");
  expect(requestsTo(project.server, "brain")).toEqual([]);
  await polpo.budgets.set({ task: "a", tokens: 1000 });
  expect((await reaches("done")).usage.tokens).toBe((agentCalls + 1) * 120);
  expect(turnsOf(project)).toHaveLength(agentCalls);
});

test("deciding about a failed dependency, and planning, wait at the day's cap and count against it", async () => {
  await awayFromMidnight();
  const project = await scriptedProject(
    ({ model }) => (model === "brain" ? call("resolve_deadlock", { action: "absorb", reason: "Not needed" }) : "Done."),
    { settings: { budget: { tokens: 120 }, maxRetries: 0, maxFixAttempts: 0 } },
  );
  const { polpo, reaches } = await supervised(project);
  await polpo.missions.execute({ definition: { name: "m", tasks: [fileTask("a"), { title: "b", dependsOn: ["a"] }] } });
  await reaches("awaiting_approval", "b");
  await expect(polpo.missions.plan({ goal: "Add auth" })).rejects.toThrow("The day's budget is spent");
  expect(requestsTo(project.server, "brain")).toEqual([]);
  await polpo.budgets.set({ tokens: 1000 });
  await reaches("done", "b");
  expect((await polpo.budgets.show())[0].spent.tokens).toBe(360);
});

test("a new day releases what waited for the day's cap", async () => {
  await awayFromMidnight();
  const project = await scriptedProject(takes(2), { settings: { budget: { tokens: 120 }, tickInterval: 100 } });
  const { polpo, reaches } = await supervised(project);
  await polpo.tasks.add({ title: "a" });
  await reaches("awaiting_approval");
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 86_400_000 });
  await reaches("done");
  expect(turnsOf(project)).toEqual([0, 1]);
});

test.each(["by a person", "in the configuration"])("a cap that is cut %s reaches a live runner", async (how) => {
  await awayFromMidnight();
  let isHeld = true;
  const project = await scriptedProject((request) => (isHeld && request.turn === 1 ? never() : endless(request)));
  let { polpo, reaches } = await supervised(project);
  await polpo.tasks.add({ title: "a" });
  await until(() => project.server.requests.length === 2);
  isHeld = false;
  const budget = { tokens: 360 };
  if (how === "by a person") await polpo.budgets.set(budget);
  else {
    await polpo.stop({ keepRunners: true });
    const config = { ...project.config, settings: { ...project.config.settings, budget } };
    ({ polpo, reaches } = await supervised(project, { config }));
  }
  expect(await reaches("awaiting_approval")).toMatchObject({ retries: 0, usage: { tokens: 360 } });
});

test("a cap in dollars on a model with no price is refused wherever it is set, with the two ways out", async () => {
  const project = await scriptedProject(endless, { cost: null });
  const refusal = /local:coder has no known price.*providers\.local\.models.*or cap "tokens"/;
  const polpo = await project.open();
  const definition = { name: "draft", budget: { usd: 1 }, tasks: [{ title: "x" }] };
  await expect(polpo.missions.create({ definition })).rejects.toThrow(refusal);
  await expect(polpo.tasks.add({ title: "a", budget: { usd: 1 } })).rejects.toThrow(refusal);
  const { id } = await polpo.tasks.add({ title: "a" });
  await expect(polpo.budgets.set({ task: id, usd: 1 })).rejects.toThrow(refusal);

  const settings = { ...project.config.settings, budget: { usd: 1 } };
  const capped = await project.open({ config: { ...project.config, settings } });
  await expect(capped.start()).rejects.toThrow(refusal);
  await expect(capped.chat.send({ message: "Hello" })).rejects.toThrow("local:brain has no known price");
  expect(project.server.requests).toEqual([]);
});

test("a cap in tokens beside one in dollars stops a model with no price", async () => {
  await awayFromMidnight();
  const project = await scriptedProject(endless, { cost: null });
  await (await project.open()).tasks.add({ title: "a" });
  const settings = { ...project.config.settings, budget: { usd: 0.0001, tokens: 360 } };
  const { polpo, reaches } = await supervised(project, { config: { ...project.config, settings } });
  expect((await reaches("awaiting_approval")).usage).toEqual({ tokens: 360, usd: null });
  expect(dataOf(polpo.events, "log").map(({ message }) => message)).toEqual([
    expect.stringContaining("local:coder has no known price"),
    expect.stringContaining("local:brain has no known price"),
  ]);
});
