// The cases that use the library, each in a process that holds nothing else. Prints its result as JSON.
import { createOrchestrator } from "../../../dist/index.js";
import { task, tasks } from "../workload.mjs";

const TICK_MS = 5000;
const [WARM_UP_TICKS, TICKS] = [100, 100];

const CASES = {
  /** Until the last is stored, beside a supervisor whose slots fill with runners that get no reply. */
  async add({ dir, count, asMission, isAlone }) {
    const polpo = await createOrchestrator({ dir });
    if (!isAlone) await polpo.start();
    const list = tasks(count);
    const start = performance.now();
    if (asMission) await polpo.missions.execute({ definition: { name: "bench", tasks: list } });
    else for (const one of list) await polpo.tasks.add(one);
    const ms = performance.now() - start;
    await polpo.stop();
    return ms;
  },

  /** The time for which the event loop is busy, from one tick to the next. The clock makes ticks come sooner. */
  async tick({ dir }) {
    const soon = (callback, ms) => setTimeout(callback, ms === TICK_MS ? 5 : ms);
    const polpo = await createOrchestrator({ dir, clock: { now: Date.now, setTimeout: soon, clearTimeout } });
    const busy = [];
    const enough = new Promise((resolve) => {
      polpo.on("orchestrator:tick", () => {
        if (busy.push(performance.eventLoopUtilization().active) > WARM_UP_TICKS + TICKS) resolve();
      });
    });
    await polpo.start();
    await enough;
    await polpo.stop();
    return busy.slice(WARM_UP_TICKS, WARM_UP_TICKS + TICKS).map((ms, index) => busy[WARM_UP_TICKS + index + 1] - ms);
  },

  /** Node's start and the imports are left out, since they would only bring the ratio nearer to 1. */
  async restart({ dir }) {
    const start = performance.now();
    const polpo = await createOrchestrator({ dir });
    await polpo.start();
    const ms = performance.now() - start;
    await polpo.stop();
    return ms;
  },

  async memory({ dir, missions, size }) {
    const polpo = await createOrchestrator({ dir });
    await polpo.start();
    const samples = [];
    for (let index = 0; index < missions; index++) {
      const report = await polpo.missions.run({ name: `bench-${index}`, tasks: tasks(size) });
      if (!report.allPassed) throw new Error(`A mission ended as ${report.status}.`);
      globalThis.gc();
      const { heapUsed, rss } = process.memoryUsage();
      samples.push({ heap: heapUsed / 2 ** 20, rss: rss / 2 ** 20 });
    }
    await polpo.stop();
    return samples;
  },

  /** Leaves `count` tasks that wait for one that waits for a person. */
  async block({ dir, count }) {
    const polpo = await createOrchestrator({ dir });
    const held = new Promise((resolve) => polpo.on("approval:requested", resolve));
    await polpo.start();
    const list = tasks(count, (index) => (index === 0 ? { requireApproval: true } : { dependsOn: ["Task 0"] }));
    await polpo.missions.execute({ definition: { name: "bench", tasks: list } });
    await held;
    await polpo.stop();
    return null;
  },

  /** Does one task, and gives its id. */
  async finishOne({ dir }) {
    const polpo = await createOrchestrator({ dir });
    const done = new Promise((resolve) => polpo.on("task:transition", ({ to }) => to === "done" && resolve()));
    await polpo.start();
    const { id } = await polpo.tasks.add(task(0));
    await done;
    await polpo.stop();
    return id;
  },
};

const [name, input] = process.argv.slice(2);
console.log(JSON.stringify(await CASES[name](JSON.parse(input))));
