import { expect, test } from "vitest";
import { cli, cliJson } from "../../support/cli.js";
import { awayFromMidnight } from "../../support/day.js";
import { call } from "../../support/model-server.js";
import { apiKey, scriptedProject } from "../../support/project.js";

test("a turn has the notes, is redacted, booked and stored, and can be resumed", async () => {
  await awayFromMidnight();
  const files = { ".polpo/memory.md": "- We use pnpm", ".polpo/system-context.md": "Be terse" };
  const project = await scriptedProject(() => `Key ${apiKey}`, { files });
  const polpo = await project.open();
  let streamed = "";
  const { sessionId, text } = await polpo.chat.send({ message: apiKey }, { onText: (piece) => (streamed += piece) });
  expect([text, streamed]).toEqual(["Key [redacted]", "Key [redacted]"]);
  await polpo.chat.send({ message: "again", sessionId });
  const [first, second] = project.server.requests;
  expect(second?.system).toMatch(/Be terse.*We use pnpm/s);
  expect(second?.body.tools).toEqual(first?.body.tools);
  expect(second?.messages.map((message) => message.text)).toEqual(["[redacted]", text, "again"]);
  expect(polpo.events.map(({ type }) => type)).toEqual(["session:created", ...Array(4).fill("message:added")]);

  await polpo.budgets.set({ tokens: 200 });
  await expect(polpo.chat.send({ message: "more", sessionId })).rejects.toThrow(/budget set/);
  expect(project.server.requests).toHaveLength(2);
});

test("a turn under way holds no lock, refuses a second turn, and can be aborted", async () => {
  const project = await scriptedProject(({ last }) => (last === "hang" ? new Promise(() => {}) : "Here."));
  const [polpo, other] = [await project.open(), await project.open()];
  const controller = new AbortController();
  const hung = polpo.chat.send({ message: "hang" }, { signal: controller.signal }).catch((error) => error.code);
  await expect.poll(() => project.server.requests).toHaveLength(1);
  await other.start();
  const sessionId = (await other.sessions.list())[0]?.id;
  await expect(other.chat.send({ message: "hi", sessionId })).rejects.toMatchObject({ code: "conflict" });
  controller.abort();
  expect(await hung).toBe("aborted");
  expect((await polpo.chat.send({ message: "hi", sessionId })).text).toBe("Here.");
});

test("model calls, the stored history and a provider's wait are bounded", async () => {
  const project = await scriptedProject(({ last }) =>
    last === "wait" ? { status: 429, headers: { "retry-after": "600" } } : call("status_show", {}),
  );
  const polpo = await project.open();
  const history = Array.from({ length: 300 }, () => ({ role: "user" as const, text: "x".repeat(5000) }));
  const { truncated, tools, sessionId } = await polpo.chat.send({ message: "loop", history });
  expect([truncated, tools.length]).toEqual([true, 12]);
  expect((await polpo.sessions.show({ id: sessionId })).messages).toHaveLength(51);
  await expect(polpo.chat.send({ message: "wait" })).rejects.toThrow(/asks to wait until/);
});

test("polpo chat takes a pipe, prints no escapes, and its sessions can be managed", async () => {
  const project = await scriptedProject(({ last }) =>
    last === "forget" ? call("memory_set", { content: "" }) : "One\x1b[2J\ntwo",
  );
  const cwd = project.dir;
  expect(await cli(["chat"], { cwd, input: "hi\n" })).toMatchObject({ code: 0, stdout: "One[2J\ntwo\n" });
  const { json, code } = await cliJson(["chat", "forget"], { cwd });
  expect(code).toBe(3);
  expect((await cli(["chat", "--session", json.sessionId, "yes"], { cwd })).stdout).toBe("Done: memory.set.\n");
  expect((await cli(["session", "show", json.sessionId], { cwd })).stdout).toContain("memory.set: held");
  await cli(["session", "delete", json.sessionId], { cwd });
  expect((await cliJson(["session", "list"], { cwd })).json).toMatchObject([{ title: "hi", messageCount: 2 }]);
});
