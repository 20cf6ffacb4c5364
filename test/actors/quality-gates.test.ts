import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/model-server.js";
import { fileTask, gate, requestsTo } from "../support/scripts.js";
import { chooses, outcomes, plain, unattended } from "./unattended.js";

const gateWith = (terms = {}) => ({ qualityGates: [{ name: "g", afterTasks: ["a"], blocksTasks: ["b"], ...terms }] });
const mend = ({ dir }) => writeFileSync(join(dir, "a.txt"), "x");

const judged = plain("a", {
  expectations: [{ type: "llm_review", criteria: "Good", dimensions: [{ name: "fit", weight: 1 }] }],
});
const scoring = (score: number) =>
  unattended(
    { brain: () => call("submit_review", { scores: [{ dimension: "fit", score, reasoning: "So." }] }) },
    { settings: { reviewers: 1 } },
  );

test("a low score fails the gate, again on resume, until a person waives it", async () => {
  const rig = await scoring(3);
  await rig.launch([judged, plain("b")], gateWith({ minScore: 4 }));
  const report = await rig.ended();
  expect(outcomes(report)).toEqual(["done", "quality_gate"]);
  expect(report.qualityGates).toEqual([{ name: "g", status: "failed", reason: '"a" scored 3, below 4.' }]);

  await rig.restart(() => rig.polpo.missions.resume({ id: "m" }));
  expect(outcomes(await rig.ended())).toEqual(["done", "quality_gate"]);
  await rig.restart(() => rig.polpo.missions.resume({ id: "m", waiveGates: true }));
  expect(await rig.ended()).toMatchObject({ status: "completed", qualityGates: [{ status: "waived" }] });
  expect(await rig.story(/^quality|spawned/)).toEqual([
    "agent:spawned a",
    "quality:gate:failed",
    "quality:gate:failed",
    "agent:spawned b",
  ]);
});

test("a mission below its threshold fails although every task is done", async () => {
  const rig = await scoring(4);
  await rig.launch([judged, plain("b")], { ...gateWith({ minScore: 4 }), qualityThreshold: 4.5 });
  expect(await rig.ended()).toMatchObject({ status: "failed", score: 4, tally: { done: 2 } });
  await rig.restart();
  expect(await rig.story(/^quality/)).toEqual(["quality:gate:passed", "quality:threshold:failed"]);
});

test("waits for a failed task that the resolver retries", async () => {
  const answer = gate();
  const rig = await unattended({ brain: () => answer.opened.then(() => chooses("retry")) });
  await rig.launch([fileTask("a"), plain("b"), plain("c", { dependsOn: ["a"] })], gateWith());
  await expect.poll(() => requestsTo(rig.server, "brain").length).toBe(1);
  await rig.pass(0);
  expect((await rig.task("b")).waitingOn).toBe('the quality gate "g"');
  mend(rig);
  answer.open();

  expect(outcomes(await rig.ended())).toEqual(["done", "done", "done"]);
  expect(await rig.story(/^quality/)).toEqual(["quality:gate:passed"]);
});

test("decides once a dependant outside the mission has given up", async () => {
  const answer = gate();
  const rig = await unattended({ brain: () => answer.opened.then(() => chooses("fail")) });
  await rig.polpo.missions.execute({ definition: { name: "m", tasks: [fileTask("a"), plain("b")], ...gateWith() } });
  await rig.polpo.tasks.add(plain("loose", { dependsOn: ["a"] }));
  await rig.polpo.start();
  await rig.reaches("a", "failed");
  await rig.pass(0);
  answer.open();
  expect(outcomes(await rig.ended())).toEqual(["checks_failed", "quality_gate"]);
});

test("retrying a judged task brings back what its gate failed", async () => {
  const rig = await unattended({});
  await rig.launch([fileTask("a"), plain("b"), plain("c", { dependsOn: ["b"] })], gateWith());
  expect(outcomes(await rig.ended())).toEqual(["checks_failed", "quality_gate", "dependency_failed"]);
  mend(rig);
  await rig.polpo.tasks.retry({ id: "a" });
  expect(outcomes(await rig.ended())).toEqual(["done", "done", "done"]);
  expect(await rig.story(/^quality/)).toEqual(["quality:gate:failed", "quality:gate:passed"]);
});
