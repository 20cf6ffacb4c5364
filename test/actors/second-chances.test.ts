import { expect, test } from "vitest";
import { call } from "../support/model-server.js";
import { fileTask, requestsTo, writesItsFile } from "../support/scripts.js";
import { HOUR, idles, outcomes, plain, unattended } from "./unattended.js";

const judged = (title: string, more = {}) =>
  plain(title, { expectations: [{ type: "llm_review", criteria: "Good", dimensions: ["all"] }], ...more });
const scores = (score: number) => () =>
  call("submit_review", { scores: [{ dimension: "all", score, reasoning: "So." }] });

test.each([{}, { requireAllPassed: false }])(
  "a quality gate %j stays shut for well-scored work that was rejected",
  async (terms) => {
    const rig = await unattended({ brain: scores(5) }, { settings: { reviewers: 1 } });
    const qualityGates = [{ name: "g", afterTasks: ["a"], blocksTasks: ["b"], minScore: 4, ...terms }];
    await rig.launch([judged("a", { requireApproval: true }), plain("b")], { qualityGates });
    await rig.polpo.approvals.reject({ id: (await rig.approval()).id });
    expect(outcomes(await rig.ended())).toEqual(["rejected", "quality_gate"]);
  },
);

test("a person may accept a mission that fell short of its threshold", async () => {
  const rig = await unattended({ brain: scores(3) }, { settings: { reviewers: 1 } });
  await rig.launch([judged("a")], { qualityThreshold: 4 });
  expect((await rig.ended()).status).toBe("failed");
  await expect(rig.polpo.missions.resume({ id: "m" })).rejects.toThrow("--waive-gates");
  expect((await rig.polpo.missions.resume({ id: "m", waiveGates: true })).status).toBe("completed");
});

test("work that failed in time and is retried after its deadline runs to its end", async () => {
  let coder = idles;
  const rig = await unattended({ coder: (request) => coder(request) }, { settings: { sla: { onViolation: "fail" } } });
  await rig.launch([fileTask("a", { deadline: "1h" })], { deadline: "1h" });
  await rig.ended();
  rig.skip(2 * HOUR);
  coder = writesItsFile;
  await rig.polpo.missions.resume({ id: "m" });
  expect(outcomes(await rig.ended())).toEqual(["done"]);
  expect(await rig.story(/sla:violated/)).toEqual(["sla:violated a", "sla:violated"]);
});

test.each(["abort", "timeout"])("finished work that met an %s at its gate is not paid for again", async (ending) => {
  const rig = await unattended(
    { coder: writesItsFile },
    { settings: { approvalGates: [{ name: "g", timeout: "1h" }] } },
  );
  await rig.launch([fileTask("a")]);
  await rig.approval();
  await (ending === "abort" ? rig.polpo.missions.abort({ id: "m" }) : rig.pass(2 * HOUR));
  await rig.ended();
  await rig.polpo.missions.resume({ id: "m" });
  await rig.polpo.approvals.approve({ id: (await rig.approval(2)).id });
  expect(outcomes(await rig.ended())).toEqual(["done"]);
  expect(requestsTo(rig.server, "coder")).toHaveLength(2);
});
