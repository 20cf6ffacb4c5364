import { expect, test } from "vitest";
import { isRunning, never } from "../support/scripts.js";
import { HOUR, outcomes, plain, unattended } from "./unattended.js";

const failing = { settings: { sla: { onViolation: "fail" } } };

test("warns at 80%, then announces violated or met, each once across restarts", async () => {
  const rig = await unattended({});
  await rig.launch([plain("a", { deadline: "10h", requireApproval: true })], { deadline: "20h" });
  await rig.approval();
  await rig.pass(8 * HOUR - 1);
  expect(await rig.story(/^sla/)).toEqual([]);
  await rig.pass(1);
  await expect.poll(() => rig.story(/^sla/)).toEqual(["sla:warning a"]);
  await rig.restart();
  await rig.pass(8 * HOUR);
  await expect.poll(() => rig.story(/^sla/)).toContain("sla:warning");
  await rig.restart(() => rig.polpo.approvals.approve({ id: "a" }));
  await rig.pass(8 * HOUR);

  expect(await rig.ended()).toMatchObject({ status: "completed", sla: "met", tasks: [{ sla: "violated" }] });
  expect(await rig.story(/^sla/)).toEqual(["sla:warning a", "sla:violated a", "sla:warning", "sla:met"]);
});

test("fails a late task, stops its agent, and lets a person retry it", async () => {
  let calls = 0;
  const rig = await unattended({ coder: () => (calls++ ? "Finished." : never()) }, failing);
  await rig.launch([plain("a", { deadline: "1h" }), plain("b", { dependsOn: ["a"], deadline: "2h" })]);
  await expect.poll(() => calls).toBe(1);
  const pid = await rig.pidOf("a");
  await rig.pass(HOUR);
  expect(outcomes(await rig.ended())).toEqual(["deadline_missed", "dependency_failed"]);
  await expect.poll(() => isRunning(pid)).toBe(false);

  await rig.polpo.missions.resume({ id: "m" });
  expect(outcomes(await rig.ended())).toEqual(["done", "done"]);
  expect(await rig.story(/^sla/)).toEqual(["sla:warning a", "sla:violated a", "sla:met b"]);
});

test("starts nothing of a mission whose deadline passed while no supervisor ran", async () => {
  const rig = await unattended({}, failing);
  await rig.polpo.missions.execute({ definition: { name: "m", deadline: "1h", tasks: [plain("a"), plain("b")] } });
  await rig.restart(() => rig.skip(2 * HOUR));
  expect(outcomes(await rig.ended())).toEqual(["deadline_missed", "deadline_missed"]);
  expect(await rig.story(/^sla|spawned|transition/)).toEqual([
    "sla:warning",
    "sla:violated",
    "task:transition a",
    "task:transition b",
  ]);
});
