import { once } from "node:events";
import { get } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { assign, createActor, createMachine, isMachineSnapshot, stopChild } from "xstate";
import { cut } from "../../../src/interfaces/inspector/cut.js";
import { MAX_RESTING } from "../../../src/interfaces/inspector/feed.js";
import { MAX_VIEWERS, openRelay } from "../../../src/interfaces/inspector/relay.js";
import { MAX_NEW_MACHINES, START_OVER } from "../../../src/interfaces/inspector/viewer.js";
import { apiKey, scriptedProject } from "../../support/project.js";
import { dataOf, fileTask, gate, titleOf, writesItsFile } from "../../support/scripts.js";
import { watch } from "./watch.js";

const PATIENT = { timeout: 15_000 };

async function relayed() {
  const relay = await openRelay();
  onTestFinished(() => relay.close());
  return relay;
}

async function connect(link: string) {
  const socket = new WebSocket(link.replace("http:", "ws:"));
  onTestFinished(() => socket.terminate());
  await once(socket, "open");
  return socket;
}

/** A supervisor whose children can be made by the hundred. */
async function crowd() {
  const relay = await relayed();
  const root = createMachine({ on: { RELEASE: { actions: stopChild(({ event }) => event.child) } } });
  const parent = createActor(root, { id: "supervisor", inspect: relay.inspect }).start();
  const logic = createMachine({
    initial: "pending",
    states: { pending: { on: { END: "done", SET: { actions: assign(({ event }) => event.to) } } }, done: {} },
  });
  const start = (id: string) => createActor(logic, { id, parent }).start();
  return { relay, start, release: (child: unknown) => parent.send({ type: "RELEASE", child }) };
}

test("a late viewer gets the unfinished machines as they stand, and then follows them", async () => {
  const relay = await relayed();
  const reply = gate();
  const project = await scriptedProject(async (request) => {
    if (titleOf(request) === "slow") await reply.opened;
    return writesItsFile(request);
  });
  const polpo = await project.open({ inspect: relay.inspect });
  const slow = fileTask("slow", { dependsOn: ["quick"], description: `${apiKey} ${"x".repeat(9000)}` });
  const run = polpo.missions.run({ name: "m", tasks: [fileTask("quick"), slow] });
  await expect.poll(() => project.server.requests.map(titleOf), PATIENT).toContain("slow");

  const { seen, lines } = watch(relay.url);
  await expect.poll(lines).toContainEqual(expect.stringMatching(/^task: slow = {"execution"/));
  const announced = () => lines().filter((line) => line.includes("+"));
  expect(announced()).toEqual([" + supervisor", "supervisor + mission: m", "supervisor + task: slow"]);
  const charts = seen.flatMap((event) => (event.type === "@xstate.actor" ? String(event.definition) : []));
  expect(charts.map((chart) => JSON.parse(chart).id)).toEqual(["supervisor", "mission", "task"]);
  expect(charts.join()).not.toMatch(/\[(Object|Array)\]/);

  reply.open();
  await run;
  await expect.poll(lines).toContain('mission: m = "completed"');
  expect(lines()).toEqual(expect.arrayContaining(["supervisor > task: slow RUN_ENDED", 'task: slow = "done"']));
  expect(lines()).toContainEqual(expect.stringMatching(/^supervisor = .*collectResults/));
  expect(announced()).toHaveLength(3);
  expect(JSON.stringify(seen)).toMatch(/"\[redacted\] x{489}… \(9011 characters\)"/);
  expect(JSON.stringify(seen)).not.toContain(apiKey);
});

test("idle ticks send nothing, and a task that waits for a person stays one machine", async () => {
  const relay = await relayed();
  const project = await scriptedProject(writesItsFile, { settings: { tickInterval: 50 } });
  let rests = 0;
  const polpo = await project.open({
    inspect(event) {
      const snapshot = event.type === "@xstate.snapshot" && event.snapshot;
      if (isMachineSnapshot(snapshot) && snapshot.matches("supervising.duties.idle")) rests++;
      relay.inspect(event);
    },
  });
  const ticks = async (count: number) => {
    const ticked = () => dataOf(polpo.events, "orchestrator:tick").length;
    await expect.poll(ticked, PATIENT).toBeGreaterThan(ticked() + count);
  };
  await polpo.start();
  await polpo.missions.execute({ definition: { name: "m", tasks: [fileTask("a", { requireApproval: true })] } });
  await expect.poll(() => polpo.approvals.list(), PATIENT).toHaveLength(1);
  // The round that follows still has news for the mission, and can take longer than any number of ticks.
  await expect.poll(() => rests).toBeGreaterThan(rests);
  const { lines } = watch(relay.url);
  await expect.poll(lines).toContain('task: a = {"awaiting_approval":"completion"}');
  await ticks(5);
  expect(lines()).toHaveLength(6);

  await polpo.approvals.approve({ id: "a" });
  await expect.poll(lines, PATIENT).toContain('task: a = "done"');
  expect(lines().filter((line) => line.endsWith("+ task: a"))).toHaveLength(1);
});

test("ended machines do not pile up, in the relay or in an open viewer", async () => {
  const { relay, start, release } = await crowd();
  const closed = once(await connect(relay.url), "close");
  for (let serial = 0; serial <= MAX_NEW_MACHINES; serial++) {
    const child = start(`ended ${serial}`);
    child.send({ type: "END" });
    release(child);
  }
  expect((await closed)[0]).toBe(START_OVER);

  for (let serial = 0; serial <= MAX_RESTING; serial++) release(start(`resting ${serial}`));
  const { lines } = watch(relay.url);
  await expect.poll(lines).toContain(`resting ${MAX_RESTING} = "pending"`);
  expect(lines()).toHaveLength(2 * (1 + MAX_RESTING));
  expect(lines()[2]).toBe("supervisor + resting 1");
});

test("a viewer that stops reading is cut off, and another can connect", async () => {
  const { relay, start } = await crowd();
  const child = start("busy");
  const socket = await connect(relay.url);
  socket.pause();
  const to = { text: Array(20).fill("x".repeat(500)) };
  for (let sent = 0; sent < 2000; sent++) child.send({ type: "SET", to });
  const closed = once(socket, "close");
  socket.resume();
  expect((await closed)[0]).toBe(1006);
  await expect.poll(watch(relay.url).lines).toContain('busy = "pending"');
});

test("the page and the socket need the token, the relay's own host and its own origin", async () => {
  const { url } = await relayed();
  const { origin, hostname } = new URL(url);
  expect(hostname).toBe("127.0.0.1");
  const cases: [string, Record<string, string>, number][] = [
    [`${origin}/`, {}, 401],
    [`${url.slice(0, -1)}x`, {}, 401],
    [url, { host: "other.test" }, 403],
    [url, { origin: "https://other.test" }, 403],
    [url, { origin: "null" }, 403],
  ];
  for (const [address, headers, status] of cases) {
    const [response] = await once(get(address, { headers }), "response");
    expect(response.resume().statusCode).toBe(status);
    const [error] = await once(new WebSocket(address.replace("http:", "ws:"), { headers }), "error");
    expect(error.message).toContain(status);
  }
  expect(await (await fetch(url)).text()).toContain("hosted by Stately");
  for (let count = 0; count < MAX_VIEWERS; count++) await connect(url);
  await expect(connect(url)).rejects.toThrow("503");
});

test("data is cut to size, however it is large", () => {
  expect(cut({ list: Array(22).fill(1), none: null })).toEqual({
    list: [...Array(20).fill(1), "… 2 more"],
    none: null,
  });
  const wide = Object.fromEntries(Array.from({ length: 5000 }, (_, key) => [key, "x".repeat(600)]));
  expect(JSON.stringify(cut(wide)).length).toBeLessThan(20_000);
  expect(JSON.stringify(cut(JSON.parse(`${"[".repeat(99)}${"]".repeat(99)}`)))).toBe('[[[[[[[[["…"]]]]]]]]]');
});
