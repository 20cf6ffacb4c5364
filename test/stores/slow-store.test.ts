import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import type { Change } from "../../src/domain/ports/store.js";
import { scriptedProject } from "../support/project.js";
import { fileTask, never } from "../support/scripts.js";

const seen = vi.hoisted(() => ({ commits: [] as Change[], onCall: (_method: string): unknown => undefined }));

// As over a network: calls are answered in order, each after a while.
vi.mock("../../src/stores/file/store.js", async (original) => {
  const real = await original<typeof import("../../src/stores/file/store.js")>();
  const openFileStore: typeof real.openFileStore = async (...args) => {
    const store = await real.openFileStore(...args);
    let turn: Promise<unknown> = Promise.resolve();
    for (const method of ["commit", "get", "getMany", "live", "page", "countEnded", "events"] as const) {
      const call = store[method].bind(store) as (...args: unknown[]) => Promise<unknown>;
      const slow = (...args: unknown[]) => {
        if (method === "commit") seen.commits.push(args[0] as Change);
        const meanwhile = seen.onCall(method);
        const result = turn.then(() => sleep(2)).then(() => call(...args));
        turn = result.catch(() => {});
        return Promise.all([result, meanwhile]).then(([value]) => value);
      };
      Object.assign(store, { [method]: slow });
    }
    return store;
  };
  return { openFileStore };
});

test("each write is stored in one commit with its receipt", async () => {
  const polpo = await (await scriptedProject(never)).open();
  const definition = { name: "m", schedule: "0 3 1 1 *", tasks: [fileTask("a")] };
  await polpo.schedules.create({ definition });
  const { missionId } = await polpo.schedules.trigger({ id: "m" });
  const writes: ((options: { idempotencyKey: string }) => Promise<unknown>)[] = [
    (options) => polpo.budgets.set({ mission: missionId, usd: 3 }, options),
    (options) => polpo.tasks.cancel({ id: "a" }, options),
    (options) => polpo.tasks.retry({ id: "a" }, options),
    (options) => polpo.missions.abort({ id: missionId }, options),
    (options) => polpo.schedules.pause({ id: "m" }, options),
    (options) => polpo.schedules.resume({ id: "m" }, options),
    async (options) =>
      polpo.missions.delete({ id: (await polpo.schedules.show({ id: "m" })).nextMissionId ?? "" }, options),
  ];
  for (const [index, write] of writes.entries()) {
    seen.commits.length = 0;
    await write({ idempotencyKey: `key ${index}` });
    const changes = seen.commits.filter(({ put }) => put.length > 0);
    expect(
      changes.map(({ put }) => put.some(({ collection }) => collection === "receipts")),
      `write ${index}`,
    ).toEqual([true]);
  }
});

/** Has `work` done, once, between the next call of `method` and its answer. */
function during(method: string, work: () => Promise<unknown>): Promise<unknown> {
  return new Promise((resolve) => {
    seen.onCall = (called) => {
      if (called !== method) return;
      seen.onCall = () => {};
      const done = work();
      resolve(done);
      return done;
    };
  });
}

test("status counts a task once when it ends meanwhile, and a report is of one moment", async () => {
  const project = await scriptedProject(never, { settings: { maxConcurrency: 1 } });
  const polpo = await project.open();
  await polpo.start();
  const titles = ["a", "b", "c", "d", "e", "f"];
  const { id } = await polpo.missions.execute({
    definition: { name: "m", tasks: titles.map((title) => fileTask(title)) },
  });
  await expect.poll(() => project.server.requests).toHaveLength(1);
  const second = await polpo.tasks.show({ id: "b" });
  const cancelled = during("countEnded", () => polpo.tasks.cancel({ id: second.id }));
  const { tasks } = await polpo.status.show();
  expect(Object.values(tasks).reduce((sum, count) => sum + count)).toBe(6);
  await cancelled;

  for (const title of titles.slice(2)) await polpo.tasks.cancel({ id: title });
  await polpo.stop();
  await polpo.start();
  // Its ended tasks are now in the store alone.
  const aborted = during("getMany", () => polpo.missions.abort({ id }));
  const report = await polpo.missions.show({ id });
  expect([report.status, report.tasks[0]?.status]).toEqual(["cancelled", "failed"]);
  await aborted;
});
