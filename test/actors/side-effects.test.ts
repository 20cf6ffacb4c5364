import { expect, test } from "vitest";
import { call } from "../support/model-server.js";
import { fileTask, never, requestsTo } from "../support/scripts.js";
import { HOUR, idles, outcomes, plain, unattended } from "./unattended.js";

test("after its runner is killed, runs again only once a person approves", async () => {
  let isApproved = false;
  const rig = await unattended({
    coder: (request) => {
      if (request.turn === 0) return call("bash", { command: "echo sent >> mail.log" });
      return isApproved ? idles(request) : never();
    },
  });
  await rig.launch([plain("a", { sideEffects: true })]);
  await expect.poll(() => rig.server.requests.length).toBe(2);
  process.kill(await rig.pidOf("a"), "SIGKILL");
  expect(await rig.approval()).toMatchObject({ kind: "side_effects", canRevise: false });
  await rig.restart();
  await rig.pass(24 * HOUR);
  expect(rig.server.requests).toHaveLength(2);

  isApproved = true;
  await rig.polpo.approvals.approve({ id: "a" });
  expect(outcomes(await rig.ended())).toEqual(["done"]);
  expect(rig.read("mail.log")).toBe("sent\n");
  expect(await rig.story(/^approval|agent:spawned/)).toEqual([
    "agent:spawned a",
    "approval:requested a",
    "approval:resolved a",
    "agent:spawned a",
  ]);
});

test("asks too when its runner died while no supervisor ran", async () => {
  const rig = await unattended({ coder: never });
  await rig.launch([plain("a", { sideEffects: true })]);
  await expect.poll(() => rig.server.requests.length).toBe(1);
  const pid = await rig.pidOf("a");
  await rig.polpo.stop({ keepRunners: true });
  process.kill(pid, "SIGKILL");
  await rig.restart();
  expect(await rig.approval()).toMatchObject({ kind: "side_effects" });
  expect(rig.server.requests).toHaveLength(1);
});

test.each([
  ["fix", { maxFixAttempts: 1 }],
  ["retry", { maxRetries: 1 }],
  ["fallback", { escalationPolicy: { steps: [{ action: "fallback", model: "local:brain" }] } }],
])("asks before a %s", async (_, settings) => {
  const rig = await unattended({}, { settings });
  await rig.launch([fileTask("a", { sideEffects: true })]);
  expect(await rig.approval()).toMatchObject({ kind: "side_effects" });
  await rig.polpo.approvals.reject({ id: "a" });
  expect(outcomes(await rig.ended())).toEqual(["rejected"]);
  expect(rig.server.requests).toHaveLength(1);
});

test("is never put to the model as a failed dependency", async () => {
  const rig = await unattended({});
  await rig.launch([fileTask("a", { sideEffects: true }), plain("b", { dependsOn: ["a"] })]);
  expect(outcomes(await rig.ended())).toEqual(["checks_failed", "dependency_failed"]);
  expect(requestsTo(rig.server, "brain")).toEqual([]);
});
