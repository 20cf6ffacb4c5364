import { inspect as dump } from "node:util";
import { createInspector, type StatelyInspectionEvent } from "@statelyai/inspect";
import { expect, onTestFinished, test, vi } from "vitest";
import type { AnyActorRef, InspectionEvent } from "xstate";
import { apiKey, scriptedProject } from "../support/project.js";
import { dataOf, fileTask, writesItsFile } from "../support/scripts.js";

const mission = { name: "m", tasks: [fileTask("a")] };
const short = (name = "") => name.replace(/ \(.*/, "");

test("Stately's inspector gets the tree, with charts, snapshots and messages", async () => {
  const sent: StatelyInspectionEvent[] = [];
  const { inspect } = createInspector({ send: (event) => sent.push(JSON.parse(JSON.stringify(event))) });
  const polpo = await (await scriptedProject(writesItsFile)).open({ inspect });
  await polpo.missions.run(mission);
  const values = () => sent.flatMap((event) => (event.type === "@xstate.snapshot" ? event.snapshot : []));
  await expect.poll(values).toContainEqual(expect.objectContaining({ value: "completed" }));

  const actors = sent.filter((event) => event.type === "@xstate.actor");
  const nameOf = (id?: string) => short(actors.find(({ sessionId }) => sessionId === id)?.name);
  const tree = actors.map(
    (one) => `${nameOf(one.parentId)} > ${short(one.name)} ${JSON.parse(one.definition ?? "").id}`,
  );
  expect(tree).toEqual(
    expect.arrayContaining([
      " > supervisor supervisor",
      "supervisor > mission: m mission",
      "supervisor > task: a task",
    ]),
  );
  const messages = sent.flatMap((one) =>
    one.type === "@xstate.event" ? `${nameOf(one.sourceId)} > ${nameOf(one.sessionId)}: ${one.event.type}` : [],
  );
  expect(messages).toContain("supervisor > task: a: START");
});

test("an observer sees a restored mission in which nothing moves, and can follow an actor", async () => {
  const project = await scriptedProject(writesItsFile);
  const first = await project.open();
  await first.missions.execute({ definition: { name: "m", tasks: [fileTask("a", { requireApproval: true })] } });
  await first.start();
  await expect.poll(() => first.approvals.list()).toHaveLength(1);
  await first.stop();
  const observer = {
    states: [] as string[],
    next({ type, actorRef }: InspectionEvent) {
      const actor = actorRef as AnyActorRef;
      if (type === "@xstate.actor")
        actor.subscribe(({ value }) => this.states.push(`${short(actor.id)} ${dump(value)}`));
    },
  };
  await (await project.open({ inspect: observer })).start();
  expect(observer.states).toContain("mission: m { active: 'working' }");
  expect(observer.states).toContain("task: a { awaiting_approval: 'completion' }");
});

test.each([
  ["throws", () => JSON.parse("{")],
  ["rejects", async () => JSON.parse("{")],
])("an inspector that %s stops nothing, and is logged once", async (_, inspect) => {
  const polpo = await (await scriptedProject(writesItsFile)).open({ inspect });
  expect(await polpo.missions.run(mission)).toMatchObject({ status: "completed" });
  expect(dataOf(polpo.events, "log").map(({ message }) => message)).toEqual([
    expect.stringMatching(/^The inspector failed: /),
  ]);
});

test("no secret reaches an inspector: not in a name, a context, a message or an action", async () => {
  vi.stubEnv("DEPLOY_TOKEN", "first-part.second-part");
  onTestFinished(() => void vi.unstubAllEnvs());
  const project = await scriptedProject(() => `Done, with ${apiKey}.`, {
    agents: [{ name: "dev", env: ["DEPLOY_TOKEN"] }],
  });
  const seen = new Set<string>();
  const polpo = await project.open({
    inspect(event) {
      const actor = event.actorRef as AnyActorRef;
      seen.add(JSON.stringify({ ...event, _transitions: undefined }));
      if (event.type === "@xstate.snapshot")
        seen.add(JSON.stringify([actor.getSnapshot(), actor.getPersistedSnapshot()]));
    },
  });
  await polpo.missions.run({ name: apiKey, tasks: [{ title: "Use first-part.second-part", description: apiKey }] });
  const all = [...seen].join("\n");
  expect(all).toContain("task: Use [redacted] (");
  expect(all).toContain("Done, with [redacted].");
  expect(all).toContain('"description":"[redacted]"');
  expect([apiKey, "second-part"].filter((secret) => all.includes(secret))).toEqual([]);
  expect(dataOf(polpo.events, "log")).toEqual([]);
});

test("a whole inspector, given in place of its `inspect`, is refused", async () => {
  const project = await scriptedProject(writesItsFile);
  await expect(project.open({ inspect: createInspector({ send() {} }) as object })).rejects.toThrow(
    "inspector.inspect",
  );
});
