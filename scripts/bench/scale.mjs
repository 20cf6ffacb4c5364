// The measures of a project that holds many tasks.
import { join } from "node:path";
import { compileSource } from "../source.mjs";
import { FLAT, median, medians, row } from "./figures.mjs";
import { inLibrary } from "./processes.mjs";
import { newProject, withModel } from "./project.mjs";

const { newId, openFileStore } = await import(compileSource("domain/ids.ts", "stores/file/store.ts"));

const [FEW, MANY] = [100, 10_000];

export async function* adding() {
  const ways = [
    ["as one mission", MANY, { asMission: true }],
    ["one by one", 2000, {}],
    ["one by one, with no supervisor", 1000, { isAlone: true }],
  ];
  for (const [name, most, way] of ways) {
    const add = (count) =>
      withModel({ pace: () => new Promise(() => {}) }, (model) =>
        inLibrary("add", { dir: newProject(model), count, ...way }),
      );
    const base = [(most / 10).toLocaleString("en"), (await add(most / 10)) / 1000];
    yield row(`Adding ${most.toLocaleString("en")} tasks ${name}`, (await add(most)) / 1000, "s", { base, times: 12 });
  }
}

export async function idleTick() {
  return [
    await compare("An idle tick with 10,000 done tasks", "tick", withFinished, 2),
    await compare("An idle tick with 10,000 blocked tasks", "tick", withBlocked, 2),
  ];
}

export async function restart() {
  return [await compare("Restart with 10,000 finished tasks", "restart", withFinished, 7)];
}

/** The first 500 tasks compile code and fill buffers, so the last 500 are compared with the second. */
export function memory() {
  return withModel({}, async (model) => {
    const samples = await inLibrary("memory", { dir: newProject(model), missions: 20, size: 100 }, ["--expose-gc"]);
    return Object.entries({ heap: "heap after collection", rss: "RSS" }).map(([field, name]) => {
      const over = (from) => median(samples.slice(from, from + 5).map((sample) => sample[field]));
      const base = ["tasks 500 to 1,000", over(5)];
      return row(`The supervisor's ${name}, tasks 1,500 to 2,000`, over(15), "MB", { base, times: FLAT });
    });
  });
}

async function compare(label, name, projectWith, rounds) {
  const [small, large] = [await projectWith(FEW), await projectWith(MANY)];
  const { few, many } = await medians(rounds, {
    few: () => inLibrary(name, { dir: small }),
    many: () => inLibrary(name, { dir: large }),
  });
  return row(label, many, "ms", { base: ["100", few], times: 2 });
}

export function withBlocked(count) {
  return withModel({}, async (model) => {
    const dir = newProject(model);
    await inLibrary("block", { dir, count });
    return dir;
  });
}

const finished = new Map();

/** One task is really done, and the others are copies of its record and its events. */
export async function withFinished(count) {
  if (finished.has(count)) return finished.get(count);
  const { dir, id } = await withModel({}, async (model) => {
    const dir = newProject(model);
    return { dir, id: await inLibrary("finishOne", { dir }) };
  });
  const store = await openFileStore(join(dir, ".polpo/state"), { onDamage: ({ message }) => console.error(message) });
  const events = (await store.events({ after: 0, limit: 1000 })).filter(({ data }) => data.taskId === id);
  const text = JSON.stringify({ put: { collection: "tasks", record: await store.get("tasks", id) }, events });
  for (let left = count - 1; left > 0; left -= 500) {
    const copies = Array.from({ length: Math.min(left, 500) }, () => JSON.parse(text.replaceAll(id, newId("t"))));
    await store.commit({
      put: copies.map(({ put }) => put),
      remove: [],
      events: copies.flatMap(({ events }) => events),
    });
  }
  await store.close();
  return finished.set(count, dir).get(count);
}
