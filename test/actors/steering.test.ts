import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Orchestrator } from "../../src/index.js";
import { call } from "../support/model-server.js";
import { scriptedProject } from "../support/project.js";
import { dataOf, fileTask, isRunning, never, requestsTo, titleOf, writesItsFile } from "../support/scripts.js";
import { checked, repositoryRig } from "./isolation/rig.js";

const PATIENCE = { interval: 100, timeout: 120_000 };
const reaches = (polpo: Orchestrator, id: string, fields: object) =>
  expect.poll(() => polpo.tasks.show({ id }), PATIENCE).toMatchObject(fields);
const refusal = (text: string) => ({ code: "conflict", message: expect.stringContaining(text) });

test("a paused task gives up its slot at work and in review, and goes on where it stopped, also after a restart", async () => {
  let hangs = true;
  const project = await scriptedProject((request) => (hangs && request.turn === 1 ? never() : writesItsFile(request)), {
    settings: { maxConcurrency: 1 },
  });
  const checks = ["echo ran >> first.log", "echo $$ >> second.log; test -f go || sleep 600"];
  const expectations = checks.map((command) => ({ type: "script", command }));
  const first = await project.open();
  await first.missions.execute({
    definition: { name: "m", tasks: [fileTask("a", { expectations, sideEffects: true })] },
  });
  await first.start();
  await expect.poll(() => project.server.requests.length, PATIENCE).toBe(2);
  const [{ pid }] = await first.runs.list();

  expect(await first.tasks.pause({ id: "a" })).toMatchObject({ status: "pending", displayStatus: "paused" });
  expect(isRunning(pid)).toBe(false);
  expect(await first.status.show()).toMatchObject({ canMove: false, counts: { paused: 1, pending: 0 } });
  hangs = false;
  await first.tasks.resume({ id: "a" });
  await expect.poll(() => project.read("second.log"), PATIENCE).toContain("\n");
  expect(project.server.requests.map(({ turn }) => turn)).toEqual([0, 1, 1]);

  expect(await first.missions.pause({ id: "m" })).toMatchObject({ status: "active", displayStatus: "paused" });
  await first.tasks.add({ title: "late", mission: "m" });
  await first.tasks.add({ title: "later", mission: "m", dependsOn: ["late"] });
  await first.tasks.add(fileTask("other"));
  await reaches(first, "other", { status: "done" });
  await first.stop();

  const second = await project.open();
  await second.start();
  const waitingOn = expect.stringContaining("its mission is paused");
  expect(await second.tasks.list({ mission: "m" })).toMatchObject([
    { status: "review", phase: null, waitingOn },
    { status: "pending", waitingOn },
    { status: "pending" },
  ]);
  expect(await second.missions.show({ id: "m" })).toMatchObject({ canMove: false });
  await expect(second.tasks.resume({ id: "a" })).rejects.toMatchObject(refusal("polpo mission resume"));
  await second.tasks.cancel({ id: "late" });
  writeFileSync(join(project.dir, "go"), "");
  await second.missions.resume({ id: "m" });
  await reaches(second, "a", { status: "done" });
  expect([project.read("first.log"), project.read("second.log").trim().split("\n").length]).toEqual(["ran\n", 2]);

  await expect
    .poll(() => second.missions.list(), PATIENCE)
    .toMatchObject([{ status: "failed", displayStatus: "incomplete" }]);
  await expect(second.missions.resume({ id: "m" })).rejects.toMatchObject(refusal("polpo task retry"));
  await second.stop();
  const { tasks, counts } = await (await project.open()).status.show();
  expect([tasks.failed, counts.failed, counts.cancelled]).toEqual([2, 0, 2]);
});

test("a failed task's work is kept for another model, then mended by hand, and lands from the user's present commit", async () => {
  const rig = await repositoryRig(({ title }) => (title === "a" ? "echo agent >> a.txt" : "touch b.txt"), {
    settings: { setup: "test -f needed", maxFixAttempts: 0, maxResolutionAttempts: 0 },
  });
  const { polpo } = rig;
  await rig.run(checked("a", "grep -q mended a.txt"), checked("b", "true", { dependsOn: ["a"] }));
  writeFileSync(join(rig.dir, "needed"), "");
  rig.git("add", "needed");
  rig.git("commit", "-qm", "Add what setup needs");
  await polpo.missions.resume({ id: "m" });
  await reaches(polpo, "a", { failure: { code: "checks_failed" } });
  await reaches(polpo, "b", { status: "failed" });
  expect((await polpo.missions.show({ id: "m" })).base).toBe(rig.git("rev-parse", "HEAD"));

  await expect(polpo.tasks.retry({ id: "a", agent: "deb" })).rejects.toThrow('Did you mean "dev"?');
  await expect(polpo.tasks.retry({ id: "a", model: "nobody:x" })).rejects.toThrow("nobody");
  await polpo.tasks.retry({ id: "a", model: "local:brain", keepWork: true });
  await reaches(polpo, "a", { status: "failed", model: "local:brain" });
  await reaches(polpo, "b", { status: "failed" });
  expect(requestsTo(rig.server, "brain")[0].first).toContain("may still be in place");
  await polpo.stop();

  const later = await rig.open();
  const { folder } = await later.tasks.takeover({ id: "a" });
  expect(readFileSync(join(folder, "a.txt"), "utf8")).toBe("agent\nagent\n");
  expect(await later.missions.show({ id: "m" })).toMatchObject({
    canMove: false,
    counts: { taken_over: 1, pending: 1 },
  });
  expect((await later.tasks.takeover({ id: "a" })).folder).toBe(folder);
  await expect(later.tasks.takeover({ id: "b" })).rejects.toMatchObject(refusal('lack the work of "a"'));
  await later.tasks.cancel({ id: "b" });
  writeFileSync(join(folder, "a.txt"), "mended\n");
  const asked = rig.server.requests.length;
  await later.tasks.say({ id: "a", text: "Use tabs." });
  await later.tasks.handback({ id: "a" });
  expect((await later.tasks.show({ id: "a" })).queued).toEqual(["Use tabs."]);
  await later.start();
  await reaches(later, "a", { status: "done" });
  expect(JSON.stringify(await later.events.list({ types: ["log"] }))).toMatch(/never read.*Use tabs/);
  expect([rig.onBranch("a.txt"), rig.server.requests.length, existsSync(folder)]).toEqual(["mended", asked, false]);
  await expect(later.tasks.takeover({ id: "a" })).rejects.toMatchObject(refusal("polpo task reopen"));
});

test("without isolation, a takeover stops the agent's commands and keeps the folder for the person", async () => {
  const project = await scriptedProject((request) =>
    request.turn === 0 && titleOf(request) === "a"
      ? call("bash", { command: "touch began; sleep 600" })
      : "Finished the work.",
  );
  const first = await project.open();
  await first.tasks.add(fileTask("a"));
  await first.start();
  await expect.poll(() => project.exists("began"), PATIENCE).toBe(true);
  const [{ pid }] = await first.runs.list();
  const { folder } = await first.tasks.takeover({ id: "a" });
  expect([folder, isRunning(pid)]).toEqual([project.dir, false]);
  expect((await first.tasks.add({ title: "next" })).waitingOn).toContain('taken over for "a"');
  await first.tasks.cancel({ id: "next" });
  await first.stop();

  const second = await project.open();
  await second.start();
  writeFileSync(join(folder, "a.txt"), "by hand\n");
  await second.tasks.handback({ id: "a", text: "Only report." });
  await reaches(second, "a", { status: "done" });
  expect(project.server.requests.at(-1)).toMatchObject({ turn: 1, last: expect.stringContaining("Only report.") });
  expect((await second.tasks.diff({ id: "a" })).patch).toContain("+by hand");
});

test("a checkpoint asks once for all that it blocks, and the report says what waits and what it cost", async () => {
  const project = await scriptedProject(writesItsFile);
  const polpo = await project.open();
  const checkpoints = [{ name: "Look", afterTasks: ["draft"], blocksTasks: ["x", "y"] }];
  const definition = { name: "m", tasks: ["draft", "x", "y"].map((title) => fileTask(title)), checkpoints };
  const looped = { ...definition, checkpoints: [{ ...checkpoints[0], afterTasks: ["x", "drafts"] }] };
  await expect(polpo.missions.create({ definition: looped })).rejects.toThrow(/unknown task[\s\S]*could never open/);
  const { id } = await polpo.missions.execute({ definition });
  await polpo.start();
  await expect.poll(() => polpo.approvals.list(), PATIENCE).toMatchObject([{ kind: "checkpoint", title: "x" }]);
  expect((await polpo.tasks.show({ id: "y" })).waitingOn).toContain('the checkpoint "Look"');

  const [{ usage }] = await polpo.missions.list();
  expect(usage.usd).toBeGreaterThan(0);
  expect(await polpo.report.show()).toMatchObject({
    finished: { count: 1, items: [{ title: "draft" }] },
    waiting: { count: 1, items: [{ title: "x", approval: { checkpoint: "Look" } }] },
    unfinished: 1,
    spend: { total: usage, byMission: [{ missionId: id, name: "m", usage }] },
  });
  await expect(polpo.report.show({ since: "yesterday" })).rejects.toThrow('such as "12h"');

  await polpo.approvals.reject({ id: "x" });
  expect(await polpo.report.show({ mission: "m" })).toMatchObject({ failed: { count: 0 }, stopped: { count: 2 } });
  await polpo.missions.resume({ id });
  await reaches(polpo, "x", { status: "awaiting_approval" });
  await polpo.approvals.approve({ id: "x", note: "Mind the date." });
  await expect.poll(() => polpo.missions.show({ id }), PATIENCE).toMatchObject({ status: "completed" });
  expect(dataOf(polpo.events, "approval:requested")).toHaveLength(2);
  const toldOfIt = project.server.requests.filter(({ messages }) =>
    JSON.stringify(messages).includes("Mind the date."),
  );
  expect([...new Set(toldOfIt.map(titleOf))].sort()).toEqual(["x", "y"]);

  await polpo.tasks.reopen({ id: "draft", text: "Shorter." });
  await polpo.tasks.reopen({ id: "x", text: "Use the new draft." });
  const again = { kind: "checkpoint", reason: expect.stringContaining("the work before it has changed") };
  await expect.poll(() => polpo.approvals.list(), PATIENCE).toMatchObject([again]);
});
