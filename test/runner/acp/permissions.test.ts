import { expect, test } from "vitest";
import { acpProject, DONE, PATIENCE } from "./harness.js";

const edit = { tool: "edit", title: "Write a.txt", path: "a.txt", content: "a", permission: true };
const asking = { acp: { permissions: { default: "ask" } }, settings: { maxQuestionRounds: 0, maxConcurrency: 1 } };

test("requests follow the rule for their kind, within the allowed paths, and never for always", async () => {
  const steps = [
    edit,
    { tool: "execute", permission: true },
    { ...edit, path: ".polpo/a.txt" },
    { tool: "fetch", permission: true, options: ["allow_always", "reject_once"] },
  ];
  const p = await acpProject([[...steps, ...DONE]], { acp: { permissions: { execute: "deny" } } });

  expect(await p.run()).toMatchObject({ status: "done" });
  expect(p.heard("permission")).toEqual(["allow_once", "reject_once", "reject_once", "reject_once"]);
});

test("a read-only task denies edits", async () => {
  const p = await acpProject([[edit, { write: "a.txt" }, ...DONE]], { acp: { permissions: { edit: "allow" } } });
  await p.run({ readOnly: true });

  expect([p.heard("permission"), p.exists("a.txt")]).toEqual([["reject_once"], false]);
});

test("only a person decides an ask, with no round left and no slot held, and a grant is good once", async () => {
  const p = await acpProject([[edit], DONE, [edit, edit], DONE], asking);
  const id = await p.start();
  await p.until(id, "awaiting_approval");
  await p.until((await p.polpo.tasks.add({ title: "b" })).id, "done");
  const [first] = await p.polpo.approvals.list({});
  expect([first.reason, p.exists("a.txt")]).toEqual([expect.stringContaining("Write a.txt (edit)"), false]);

  await p.polpo.approvals.approve({ id: first.id });
  await expect.poll(() => p.heard("permission"), PATIENCE).toEqual(["cancelled", "allow_once", "cancelled"]);
  await p.until(id, "awaiting_approval");
  expect(p.heard("prompt")[2]).toContain("A person allowed");
  expect([p.read("a.txt"), p.server.requests]).toEqual(["a", []]);
});

test("an answer in words refuses, and reaches the agent", async () => {
  const p = await acpProject([[edit]], asking);
  const id = await p.start();
  await p.until(id, "awaiting_approval");
  await p.polpo.approvals.approve({ id: (await p.polpo.approvals.list({}))[0].id, note: "No, leave it." });
  await expect.poll(() => p.heard("permission"), PATIENCE).toEqual(["cancelled", "cancelled"]);

  expect(p.heard("prompt")[1]).toMatch(/^A person refused[\s\S]*No, leave it\./);
  expect(p.exists("a.txt")).toBe(false);
});

test("a yes reaches a program that cannot reload its session", async () => {
  const p = await acpProject([[edit], [edit, ...DONE]], { ...asking, reload: "none" });
  const id = await p.start();
  await p.until(id, "awaiting_approval");
  await p.polpo.approvals.approve({ id: (await p.polpo.approvals.list({}))[0].id, note: "Yes" });
  await p.until(id, "done");

  expect(p.heard("prompt")[1]).toMatch(/Write a\.txt[\s\S]*A person allowed/);
  expect(p.read("a.txt")).toBe("a");
});
