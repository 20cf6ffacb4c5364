import { expect, test } from "vitest";
import { createActor, createMachine, fromTransition } from "xstate";
import { supervisorMachine } from "../../src/machines/supervisor.js";
import { drive } from "./driver.js";

const ROUND = [
  "collectResults",
  "assess",
  "retryOrFix",
  "spawnReady",
  "checkHealth",
  "resolveDeadlocks",
  "recoverOrphans",
  "checkDeadlines",
  "evaluateGates",
  "processApprovals",
];

async function supervising() {
  const driver = drive(supervisorMachine, { tickInterval: 5000 });
  await driver.move({ type: "SUPERVISE" });
  /** Ends duties until the supervisor is idle, and names them in order. */
  async function duties() {
    const ended: string[] = [];
    while (driver.running().length > 0) {
      ended.push(driver.running().join(" with "));
      await driver.move({ effect: driver.running()[0] });
    }
    return ended;
  }
  return { ...driver, duties };
}

test("it starts with one round, a duty at a time", async () => {
  expect(await (await supervising()).duties()).toEqual(ROUND);
});

test("it ticks every five seconds, however it is woken in between", async () => {
  const { clock, duties, move } = await supervising();
  await duties();
  for (const wake of [{ type: "HINT" }, { type: "TASK_MOVED", taskId: "t", status: "done" }]) {
    clock.increment(4999);
    expect(await duties()).toEqual([]);
    await move(wake);
    expect(await duties()).toEqual(ROUND);
    clock.increment(1);
    expect(await duties()).toEqual(ROUND);
  }
});

test.each(["hints", "ticks"])("%s during a round give exactly one more round", async (cause) => {
  const { clock, duties, move } = await supervising();
  for (const effect of ROUND.slice(0, 2)) {
    await move({ effect });
    if (cause === "hints") await move({ type: "HINT" });
    else clock.increment(5000);
  }
  expect(await duties()).toEqual([...ROUND.slice(2), ...ROUND]);
});

test("stood down, it neither ticks nor wakes", async () => {
  const { clock, duties, move } = await supervising();
  await move({ type: "STAND_DOWN" });
  clock.increment(60_000);
  expect(await move({ type: "HINT" })).toMatchObject({ state: "standby" });
  expect(await duties()).toEqual([]);
});

test("a child's error stops neither the supervisor nor its other children", async () => {
  const { actor, duties, move } = await supervising();
  const counter = fromTransition((count: number, { type }) => {
    if (type === "BREAK") throw new Error("Broken");
    return count + 1;
  }, 0);
  const [broken, sound] = ["broken", "sound"].map((id) => createActor(counter, { id, parent: actor() }).start());
  const errors: unknown[] = [];
  broken.subscribe({ error: (error) => errors.push(error) });

  const { taken } = await move({ type: "TELL", child: broken, event: { type: "BREAK" } });
  await move({ type: "TELL", child: sound, event: { type: "COUNT" } });
  expect(errors).toEqual([new Error("Broken")]);
  expect(taken).toContain("supervisor: xstate.error.actor.*[0] -> (stays)");
  expect(sound.getSnapshot()).toMatchObject({ status: "active", context: 1 });
  expect(await duties()).toEqual(ROUND);
});

test("a released child is stopped", async () => {
  const { actor, move } = await supervising();
  const child = createActor(createMachine({}), { parent: actor() }).start();
  await move({ type: "RELEASE", child });
  expect(child.getSnapshot().status).toBe("stopped");
});
