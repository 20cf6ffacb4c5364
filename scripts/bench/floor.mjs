// The baseline: a bare Node process that does the benchmark's task.
import { inTurns } from "./figures.mjs";
import { node, subject, usageOf } from "./processes.mjs";
import { newFolder, withModel } from "./project.mjs";
import { task } from "./workload.mjs";

export const floorArguments = (model) => [subject("floor.cjs"), model.baseUrl, task(0).description];

/** From its spawn to its first request, `count` times. */
export function floorStarts(count) {
  return withModel({}, async (model) => {
    const cwd = newFolder();
    async function start() {
      const before = performance.now();
      await node(floorArguments(model), { cwd });
      return model.log.at(-2).asked - before;
    }
    return (await inTurns(count, { start })).start;
  });
}

/** The CPU of each of 20 runs, four at a time as the product's tasks are. */
export function floorCpu() {
  return withModel({}, async (model) => {
    const cwd = newFolder();
    const lane = () => inTurns(5, { ms: async () => (await usageOf(floorArguments(model), { cwd })).cpuMs });
    return (await Promise.all(Array.from({ length: 4 }, lane))).flatMap(({ ms }) => ms);
  });
}
