import { expect, test } from "vitest";
import { call, type ModelRequest } from "../support/model-server.js";
import { dataOf, never, requestsTo } from "../support/scripts.js";
import { reviewing } from "./support.js";

const elsewhere = { type: "file_exists" as const, paths: ["lib/a.txt"], correctable: true };
const unstartable = { type: "test" as const, command: "no-such-tool", correctable: true };
const proposing = (command?: string) => () => call("correct_check", { command, reason: "There is no such tool" });

test("a path that is elsewhere is corrected without a model, and the change is on record", async () => {
  const { settled, polpo, server } = await reviewing([elsewhere], { brain: never });
  expect(await settled()).toMatchObject({ status: "done", verified: true, checks: [{ label: "a.txt" }] });
  expect(dataOf(polpo.events, "assessment:corrected")).toMatchObject([
    { before: { paths: ["lib/a.txt"] }, after: { paths: ["a.txt"] } },
  ]);
  expect(requestsTo(server, "brain")).toEqual([]);
});

test.each([
  { ...elsewhere, correctable: undefined },
  { ...unstartable, correctable: undefined },
  { ...unstartable, command: "test -f b.txt" },
])("%j is not corrected", async (check) => {
  const { settled, polpo, server } = await reviewing([check], { brain: proposing("test -f a.txt") });
  expect(await settled()).toMatchObject({ status: "failed", failure: { code: "checks_failed" } });
  expect(dataOf(polpo.events, "assessment:corrected")).toEqual([]);
  expect(requestsTo(server, "brain")).toEqual([]);
});

test("a new command runs only once a person approves it", async () => {
  const command = "cp a.txt ran.txt";
  const { settled, polpo, server, exists } = await reviewing([unstartable], { brain: proposing(command) });
  expect((await settled()).status).toBe("awaiting_approval");
  expect(await polpo.approvals.list()).toMatchObject([
    { kind: "correction", reason: expect.stringContaining(command) },
  ]);
  expect(exists("ran.txt")).toBe(false);

  await polpo.approvals.approve({ id: "a" });
  expect(await settled()).toMatchObject({ status: "done", verified: true, checks: [{ label: command }] });
  expect(dataOf(polpo.events, "assessment:corrected")).toMatchObject([{ before: unstartable, after: { command } }]);
  expect(requestsTo(server, "coder")).toHaveLength(2);
});

test("a rejected command never runs", async () => {
  const { settled, polpo, exists } = await reviewing([unstartable], { brain: proposing("cp a.txt ran.txt") });
  await settled();
  await polpo.approvals.reject({ id: "a" });
  expect((await settled()).status).toBe("failed");
  expect(exists("ran.txt")).toBe(false);
});

test("a check is corrected once, through fixes and retries", async () => {
  const { settled, polpo, server } = await reviewing([unstartable], {
    brain: proposing("no-such-tool-either"),
    settings: { maxFixAttempts: 1, maxRetries: 1 },
  });
  await settled();
  await polpo.approvals.approve({ id: "a" });
  expect(await settled()).toMatchObject({ status: "failed", retries: 1, failure: { code: "checks_failed" } });
  expect(requestsTo(server, "brain")).toHaveLength(1);
});

test("a check that the model finds right goes to the agent to fix", async () => {
  const coder = ({ turn }: ModelRequest) =>
    turn === 1 ? call("write", { path: "check.sh", content: "test -f check.sh" }) : "Done.";
  const { settled, polpo } = await reviewing([{ ...unstartable, command: "sh check.sh" }], {
    brain: proposing(),
    coder,
    settings: { maxFixAttempts: 1 },
  });
  expect(await settled()).toMatchObject({ status: "done", fixAttempts: 1 });
  expect(dataOf(polpo.events, "assessment:corrected")).toEqual([]);
});

test("feedback in place of approval keeps the check, and goes to the agent", async () => {
  const coder = ({ last }: ModelRequest) =>
    last.includes("Write the script") ? call("write", { path: "check.sh", content: "test -f check.sh" }) : "Done.";
  const { settled, polpo } = await reviewing([{ ...unstartable, command: "sh check.sh" }], {
    brain: proposing("test -d ."),
    coder,
  });
  await settled();
  await polpo.approvals.revise({ id: "a", feedback: "Write the script" });
  expect(await settled()).toMatchObject({ status: "done", corrections: [], checks: [{ label: "sh check.sh" }] });
});
