import { expect, test } from "vitest";
import { bin } from "../support/cli.js";
import { call } from "../support/model-server.js";
import { dataOf, requestsTo, titleOf } from "../support/scripts.js";
import { HOUR, idles, outcomes, plain, unattended } from "./unattended.js";

const gated = (...approvalGates: object[]) => ({ settings: { maxConcurrency: 1, approvalGates } });
const onlyA = [{ field: "title", value: "a" }];

test("holds a task before its start with no slot and no model call, and takes a decision offline", async () => {
  const rig = await unattended({}, gated({ name: "go", before: "start", when: onlyA }));
  await rig.launch([plain("a"), plain("b")]);
  const { id, ...approval } = await rig.approval();
  expect(approval).toMatchObject({ kind: "start", gate: "go", canRevise: false });
  await rig.reaches("b", "done");
  await rig.pass(24 * HOUR);
  expect(rig.server.requests.map(titleOf)).toEqual(["b"]);
  await expect(rig.polpo.approvals.revise({ id, feedback: "No" })).rejects.toMatchObject({ code: "conflict" });

  await rig.restart(() => rig.polpo.approvals.approve({ id, by: "ops", note: "Mind the cache" }));
  expect(outcomes(await rig.ended())).toEqual(["done", "done"]);
  expect((await rig.task("a")).decisions).toMatchObject([
    { gate: "go", verdict: "approved", by: "ops", at: rig.now() },
  ]);
  expect(JSON.stringify(rig.server.requests.at(-1)?.messages)).toContain("Mind the cache");
  expect(await rig.story(/^approval/)).toEqual(["approval:requested a", "approval:resolved a"]);
});

test("bounds revisions, and lets nothing go around a rejection", async () => {
  const rig = await unattended({}, gated({ name: "look", maxRevisions: 1 }));
  await rig.launch([plain("a"), plain("b", { dependsOn: ["a"] })]);
  const first = await rig.approval();
  await rig.polpo.approvals.revise({ id: "a", feedback: "Shorter" });
  await rig.approval(2);
  expect(rig.server.requests.at(-1)).toMatchObject({ turn: 1, last: expect.stringContaining("Shorter") });
  await expect(rig.polpo.approvals.approve({ id: first.id })).rejects.toThrow("is not pending");
  await expect(rig.polpo.approvals.revise({ id: "a", feedback: "Again" })).rejects.toThrow("used up");
  await rig.polpo.approvals.reject({ id: "a" });

  expect(outcomes(await rig.ended())).toEqual(["rejected", "dependency_failed"]);
  expect(requestsTo(rig.server, "brain")).toEqual([]);
});

test("times each gate of a chain from its own request, across restarts", async () => {
  const gates = gated({ name: "one", timeout: "1h", onTimeout: "approve" }, { name: "two", timeout: "1h" });
  const rig = await unattended({}, gates);
  await rig.launch([plain("a")]);
  await rig.approval();
  await rig.pass(HOUR - 1);
  await rig.restart(() => rig.skip(1));
  expect(await rig.approval(2)).toMatchObject({ gate: "two", requestedAt: rig.now(), onTimeout: "reject" });
  await rig.pass(HOUR - 1);
  await rig.approval(2);
  await rig.pass(1);

  expect(outcomes(await rig.ended())).toEqual(["rejected"]);
  const round = ["approval:requested a", "approval:timeout a", "approval:resolved a"];
  expect(await rig.story(/^approval/)).toEqual([...round, ...round]);
  expect((await rig.task("a")).decisions).toMatchObject([
    { verdict: "approved", by: "timeout" },
    { verdict: "rejected", by: "timeout" },
  ]);
});

test("a gate on a cost that is unknown lets nothing through by itself, and says why", async () => {
  const cost = (op: string) => [{ field: "usage.usd", op, value: 5 }];
  const gates = gated(
    { name: "dear", when: cost("gt"), require: [{ field: "verified", value: true }] },
    { name: "cheap", when: [{ field: "title", value: "b" }], require: cost("lt") },
  );
  const rig = await unattended({}, { ...gates, cost: null });
  await rig.launch([plain("a"), plain("b")]);
  const why = expect.stringContaining("cost, which is unknown");
  await rig.reaches("b", "failed");
  expect((await rig.task("b")).failure).toMatchObject({ code: "rejected", message: why });
  expect(await rig.approval()).toMatchObject({ title: "a", gate: "dear", reason: why });
  await rig.polpo.approvals.approve({ id: "a" });
  expect(outcomes(await rig.ended())).toEqual(["done", "rejected"]);
});

test("an automatic gate decides by its rule, and asks nobody", async () => {
  const rig = await unattended({}, gated({ name: "rule", before: "start", require: onlyA }));
  await rig.launch([plain("a"), plain("b")]);
  expect(outcomes(await rig.ended())).toEqual(["done", "rejected"]);
  expect((await rig.task("b")).failure?.message).toBe('Rejected by gate "rule": it requires title eq "a".');
  expect(await rig.story(/^approval/)).toEqual(["approval:resolved a", "approval:resolved b"]);
});

test("the last approval ends the mission with no supervisor", async () => {
  const rig = await unattended({});
  await rig.launch([plain("a", { requireApproval: true })]);
  await rig.approval();
  await rig.polpo.stop();
  await rig.polpo.approvals.approve({ id: "a" });
  expect(await rig.polpo.missions.show({ id: "m" })).toMatchObject({ status: "completed" });
  expect(await rig.story(/mission:completed/)).toHaveLength(1);
});

test("refuses an agent that approves through the command line", async () => {
  const approve = `"${process.execPath}" "${bin}" approval approve`;
  const command = `${approve} "$POLPO_TASK_ID"; echo "exit $?"; ${approve} a; echo "exit $?"`;
  const rig = await unattended(
    { coder: (request) => (request.turn === 0 ? call("bash", { command }) : idles(request)) },
    // A sandbox would not let the command get this far.
    { ...gated({ name: "go", before: "start", when: onlyA }), agents: [{ name: "dev", sandbox: false }] },
  );
  await rig.launch([plain("a"), plain("b")]);
  await rig.reaches("b", "done");

  const printed = rig.server.requests.at(-1)?.last ?? "";
  expect(printed.match(/is for a person to decide/g)).toHaveLength(2);
  expect(printed).not.toContain("exit 0");
  expect(await rig.approval()).toMatchObject({ title: "a" });
  expect(dataOf(rig.polpo.events, "approval:resolved")).toEqual([]);
});
