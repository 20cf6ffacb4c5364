import { expect, test, vi } from "vitest";
import type { Core } from "../../src/actors/core.js";
import { checkHealth } from "../../src/actors/duties/check-health.js";

test.each([
  [true, []],
  [false, [{ type: "RUN_LOST", runId: "r" }]],
])("a run that was last seen before its claim is looked at again (alive: %s)", async (isAlive, told) => {
  const context = { run: { id: "r" }, spec: {}, limits: { timeoutMs: 1000 }, workedMs: 0 };
  const tell = vi.fn();
  const core = {
    takeAwakeTime: () => 0,
    writer: {},
    config: { settings: { staleThreshold: 1000 } },
    tasks: { in: () => [{ snapshot: { context } }], tell },
    runs: { sighting: () => ({ state: {}, stillMs: 0 }), look: async () => ({ runner: { pid: 2, started: "1" } }) },
    ports: { launcher: { isAlive: () => isAlive } },
  };
  await checkHealth(core as unknown as Core);
  expect(tell.mock.calls.map(([, event]) => event)).toEqual(told);
});
