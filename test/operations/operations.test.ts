import { afterEach, expect, test, vi } from "vitest";
import { registry } from "../../src/operations/registry.js";
import { call } from "../support/model-server.js";
import { apiKey, scriptedProject } from "../support/project.js";
import { fileTask, gate, never, writesItsFile } from "../support/scripts.js";

afterEach(() => vi.unstubAllEnvs());

const definition = { name: "m", tasks: [fileTask("a")] };
const changed = { name: "m", tasks: [fileTask("b")] };

test("an unfinished namesake is resumed, refused if changed, and replaced on request", async () => {
  const polpo = await (await scriptedProject(never)).open();
  const draft = await polpo.missions.create({ definition });
  expect(await polpo.missions.execute({ id: "m" })).toMatchObject({ id: draft.id, status: "active", resumed: false });
  expect(await polpo.missions.execute({ definition })).toMatchObject({ id: draft.id, resumed: true });
  await expect(polpo.missions.execute({ definition: changed })).rejects.toThrow("--replace");
  await polpo.missions.execute({ definition: changed, replace: true });

  expect((await polpo.missions.list()).map(({ status }) => status)).toEqual(["cancelled", "active"]);
  expect((await polpo.tasks.list()).map(({ failure }) => failure?.code)).toEqual(["cancelled", undefined]);
  await expect(polpo.missions.resume({ id: draft.id })).rejects.toThrow(/A newer mission/);
});

test("running an ended mission again starts a new one, and a title then names the newest task", async () => {
  const polpo = await (await scriptedProject(writesItsFile)).open();
  const [first, second] = [await polpo.missions.run(definition), await polpo.missions.run(definition)];

  expect(second.missionId).not.toBe(first.missionId);
  expect((await polpo.tasks.show({ id: "a" })).id).toBe(second.tasks[0].id);
  await polpo.missions.delete({ id: first.missionId });
  expect((await polpo.tasks.list()).map(({ id }) => id)).toEqual([second.tasks[0].id]);
  expect((await polpo.status.show()).tasks.done).toBe(1);
});

test.each([
  ["a cycle", { tasks: [{ title: "a", dependsOn: ["a"] }] }, {}, "invalid_input"],
  ["an unknown agent", { tasks: [{ title: "a", assignTo: "nobody" }] }, {}, "invalid_input"],
  ["an unknown model", {}, { model: "local:codr" }, "invalid_config"],
  ["a missing key", {}, { model: "openai:gpt-4o" }, "invalid_config"],
])("%s is refused before anything is stored or spent", async (_, fields, agent, code) => {
  const project = await scriptedProject(never, { agents: [{ name: "dev", ...agent }] });
  const polpo = await project.open();

  await expect(polpo.missions.run({ ...definition, ...fields })).rejects.toMatchObject({ code });
  expect([await polpo.missions.list(), await polpo.events.list(), project.server.requests]).toEqual([[], [], []]);
});

test("lists page by id and filter by status", async () => {
  const polpo = await (await scriptedProject(never)).open();
  await polpo.missions.execute({
    definition: { name: "m", tasks: Array.from({ length: 450 }, (_, n) => ({ title: `t${n}` })) },
  });
  await polpo.tasks.cancel({ id: "t7" });
  const all = await polpo.tasks.list();

  expect(all.map(({ title }) => title)).toEqual(Array.from({ length: 450 }, (_, n) => `t${n}`));
  for (const mission of [undefined, "m"]) {
    expect(await polpo.tasks.list({ mission, after: all[9].id, limit: 2 })).toEqual(all.slice(10, 12));
    expect(await polpo.tasks.list({ mission, status: "failed" })).toEqual([all[7]]);
  }
});

test("mistakes are named: a slip in a field or a title, an ambiguous title, a task in the wrong state", async () => {
  const polpo = await (await scriptedProject(never)).open();
  await polpo.tasks.add({ title: "Schema" });
  await expect(polpo.tasks.list({ statsu: "done" } as never)).rejects.toThrow('did you mean "status"?');
  await expect(polpo.tasks.show({ id: "Shema" })).rejects.toThrow('Did you mean "Schema"?');
  await expect(polpo.tasks.show({ id: "../../polpo" })).rejects.toMatchObject({ code: "not_found" });
  await expect(polpo.tasks.retry({ id: "Schema" })).rejects.toMatchObject({ code: "conflict" });
  await polpo.tasks.add({ title: "Schema" });
  await expect(polpo.tasks.cancel({ id: "Schema" })).rejects.toMatchObject({ code: "ambiguous" });
});

test("what is said as the agent finishes is still heard, once", async () => {
  const reply = gate();
  const project = await scriptedProject(() => reply.opened.then(() => "Done."));
  const polpo = await project.open();
  const running = polpo.missions.run({ name: "m", tasks: [{ title: "a" }] });
  await expect.poll(() => project.server.requests.length).toBe(1);
  await polpo.tasks.say({ id: "a", text: "Use tabs." });
  reply.open();
  await running;

  const { messages } = await polpo.tasks.transcript({ id: "a" });
  expect(messages.slice(1).map(({ text }) => text)).toEqual(["Done.", "Use tabs.", "Done."]);
});

test("memory is kept for the project and for each agent", async () => {
  const project = await scriptedProject(never);
  const polpo = await project.open();
  await polpo.memory.set({ content: "# Facts" });
  await polpo.memory.add({ text: "We use pnpm." });
  await polpo.memory.add({ agent: "dev", text: "Tabs." });

  expect((await polpo.memory.show()).content).toBe("# Facts\n- We use pnpm.\n");
  expect(project.read(".polpo/memory/dev.md")).toBe("- Tabs.\n");
  await expect(polpo.memory.show({ agent: "../x" })).rejects.toMatchObject({ code: "invalid_input" });
});

test("replies fit their declared schemas exactly", async () => {
  const polpo = await (await scriptedProject(writesItsFile)).open();
  await polpo.missions.run(definition);
  const replies = [
    [registry.status.show, await polpo.status.show()],
    [registry.tasks.show, await polpo.tasks.show({ id: "a" })],
    [registry.tasks.transcript, await polpo.tasks.transcript({ id: "a" })],
    [registry.missions.show, await polpo.missions.show({ id: "m" })],
    [registry.missions.list, await polpo.missions.list()],
    [registry.events.list, await polpo.events.list()],
  ] as const;

  for (const [operation, reply] of replies) expect(operation.output.parse(reply)).toEqual(reply);
});

test.each(["http://me:p%40ss-w0rd@127.0.0.1:1", "me:p%40ss-w0rd@127.0.0.1:1"])(
  "the password of the proxy %s is a secret",
  async (proxy) => {
    vi.stubEnv("HTTPS_PROXY", proxy);
    const polpo = await (await scriptedProject(() => "Done.")).open();
    await polpo.tasks.add({ title: "a", description: "p@ss-w0rd or p%40ss-w0rd" });
    expect((await polpo.tasks.show({ id: "a" })).description).toBe("[redacted] or [redacted]");
  },
);

test("redaction never alters what runs: a check that holds a secret is refused, and a tool call runs as written", async () => {
  const project = await scriptedProject((request) =>
    request.turn === 0 ? call("write", { path: "f", content: apiKey }) : "Done.",
  );
  const polpo = await project.open();
  const expectations = [{ type: "script" as const, command: `grep -q ${apiKey} f` }];
  await expect(polpo.tasks.add({ title: "a", expectations })).rejects.toThrow("Write $NAME instead");
  await polpo.missions.run({ name: "m", tasks: [{ title: "a", description: `Use ${apiKey} and postgres` }] });

  expect(project.read("f")).toBe(apiKey);
  expect((await polpo.tasks.show({ id: "a" })).description).toBe("Use [redacted] and postgres");
  expect(JSON.stringify(await polpo.tasks.transcript({ id: "a" }))).not.toContain(apiKey);
});
