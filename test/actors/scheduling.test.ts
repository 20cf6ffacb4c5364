import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/model-server.js";
import { scriptedProject } from "../support/project.js";
import { dataOf, fileTask, gate, pathOf, titleOf, writesItsFile } from "../support/scripts.js";

test("runs a mission to its end, and leaves no run behind", async () => {
  const project = await scriptedProject(writesItsFile);
  const polpo = await project.open();
  await polpo.start();
  const report = await polpo.missions.run({ name: "one", tasks: [fileTask("a")] });
  await polpo.stop();

  const usage = { tokens: 240, usd: 0.0012 };
  expect(report).toMatchObject({ name: "one", status: "completed", allPassed: true, usage });
  expect(report.tasks).toMatchObject([
    { title: "a", status: "done", phase: null, verified: true, retries: 0, fixAttempts: 0, questionRounds: 0, usage },
  ]);
  const stored = await polpo.events.list();
  expect(stored.map(({ type }) => type)).toEqual([
    "orchestrator:started",
    "mission:saved",
    "task:created",
    "mission:executed",
    "task:transition",
    "agent:spawned",
    "agent:finished",
    "task:transition",
    "assessment:started",
    "assessment:progress",
    "assessment:complete",
    "task:transition",
    "mission:completed",
    "orchestrator:shutdown",
  ]);
  expect(polpo.events.filter(({ seq }) => seq)).toEqual(stored);
  expect(pathOf(stored)).toEqual(["execution", "review", "done"]);
  expect(readdirSync(join(project.dir, ".polpo/state/runs"))).toEqual([]);
  expect(readdirSync(join(project.dir, ".polpo/tmp"))).toEqual([]);
});

test("tells an agent its role, the memories, AGENTS.md, its task and what its dependencies did", async () => {
  const project = await scriptedProject(writesItsFile, {
    agents: [{ name: "dev", role: "Keeper of schemas", systemPrompt: "Prefer tabs." }],
    files: { "AGENTS.md": "Run make.", ".polpo/memory.md": "We use pnpm.", ".polpo/memory/dev.md": "I like SQL." },
  });
  const polpo = await project.open();
  await polpo.missions.run({ name: "m", tasks: [fileTask("b", { dependsOn: ["a"] }), fileTask("a")] });

  expect(project.server.requests.map(titleOf)).toEqual(["a", "a", "b", "b"]);
  const [first, , second] = project.server.requests;
  expect(second.system).toBe(first.system);
  for (const text of ["Keeper of schemas", "Prefer tabs.", "Run make.", "We use pnpm.", "I like SQL."]) {
    expect(second.system).toContain(text);
  }
  for (const text of ["Write b.txt", "These files exist: b.txt", "- a: Wrote a.txt.\n  Files: a.txt"]) {
    expect(second.first).toContain(text);
  }
});

test("starts tasks by priority, then in their order", async () => {
  const project = await scriptedProject(() => "Done.", { settings: { maxConcurrency: 1 } });
  const polpo = await project.open();
  const tasks = [
    { title: "low", priority: -1 },
    { title: "first" },
    { title: "second" },
    { title: "high", priority: 5 },
  ];
  const report = await polpo.missions.run({ name: "m", tasks });

  expect(project.server.requests.map(titleOf)).toEqual(["high", "first", "second", "low"]);
  expect(report.tasks.map(({ status, verified }) => [status, verified])).toEqual(Array(4).fill(["done", false]));
});

test("keeps to the global and the per-agent limit, and says what each task waits on", async () => {
  const release = gate();
  const project = await scriptedProject(() => release.opened.then(() => "Done."), {
    agents: [{ name: "solo", maxConcurrency: 1 }, { name: "many" }],
    settings: { maxConcurrency: 3 },
  });
  const polpo = await project.open();
  const tasks = ["solo", "solo", "many", "many", "many"].map((assignTo, index) => ({ title: `t${index}`, assignTo }));
  const running = polpo.missions.run({ name: "m", tasks: [...tasks, { title: "last", dependsOn: ["t0"] }] });
  await expect.poll(() => project.server.requests.length).toBe(3);

  expect((await polpo.tasks.list()).map(({ status, waitingOn }) => waitingOn ?? status)).toEqual([
    "execution",
    'a free slot of agent "solo" (its maxConcurrency is 1)',
    "execution",
    "execution",
    "a free slot (maxConcurrency is 3)",
    'its dependency "t0" (execution)',
  ]);
  const status = await polpo.status.show();
  expect(status).toMatchObject({
    supervisor: { pid: process.pid },
    tasks: { execution: 3, pending: 3 },
    canMove: true,
  });
  expect(status.runs.map(({ agentName }) => agentName)).toEqual(["solo", "many", "many"]);
  release.open();
  expect((await running).allPassed).toBe(true);
});

test("a failure flows down the graph with its cause, and resuming retries only what failed", async () => {
  let isBroken = true;
  const project = await scriptedProject(
    (request) => (isBroken && titleOf(request) === "a" ? "Done." : writesItsFile(request)),
    { settings: { maxRetries: 0, maxFixAttempts: 0 } },
  );
  const polpo = await project.open();
  const tasks = [
    fileTask("ok"),
    fileTask("a"),
    fileTask("b", { dependsOn: ["a"] }),
    fileTask("c", { dependsOn: ["b"] }),
  ];
  const failed = await polpo.missions.run({ name: "m", tasks });

  expect(failed).toMatchObject({ status: "failed", allPassed: false });
  const codes = [undefined, "checks_failed", "dependency_failed", "dependency_failed"];
  expect(failed.tasks.map(({ failure }) => failure?.code)).toEqual(codes);
  expect(failed.tasks[3].failure?.message).toMatch(/^"a" failed \(checks_failed\)/);
  await expect(polpo.tasks.retry({ id: "c" })).rejects.toThrow(/depends on "b", which failed/);

  isBroken = false;
  project.server.requests.length = 0;
  await polpo.missions.resume({ id: "m" });
  const resumed = await polpo.missions.run({ name: "m", tasks });
  expect(resumed).toMatchObject({ missionId: failed.missionId, status: "completed" });
  expect([...new Set(project.server.requests.map(titleOf))]).toEqual(["a", "b", "c"]);
  expect(dataOf(polpo.events, "mission:completed").map(({ status }) => status)).toEqual(["failed", "completed"]);
});

test("an agent gets only its allowed tools and paths", async () => {
  const project = await scriptedProject(
    (request) => (request.turn === 0 ? call("write", { path: "out.txt", content: "x" }) : "Done."),
    { agents: [{ name: "dev", allowedTools: ["read", "write"], allowedPaths: ["docs"] }], files: { "docs/a.md": "" } },
  );
  await (await project.open()).missions.run({ name: "m", tasks: [{ title: "a" }] });

  expect(project.server.requests[0].tools).toEqual(["read", "write"]);
  expect(project.exists("out.txt")).toBe(false);
});
