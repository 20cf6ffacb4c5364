// The further measures in which agents run.
import { setTimeout as sleep } from "node:timers/promises";
import { createOrchestrator } from "../../dist/index.js";
import { startPostgres } from "../postgres.mjs";
import { compileSource } from "../source.mjs";
import { FLAT, median, medians, row } from "./figures.mjs";
import { floorArguments } from "./floor.mjs";
import { BIN, megabytesOf, node, timed } from "./processes.mjs";
import { newFolder, newProject, runArguments, withModel } from "./project.mjs";
import { newRepository } from "./repository.mjs";
import { measureChain, warmUp } from "./runs.mjs";
import { chain, task, tasks } from "./workload.mjs";

const { openRunStore } = await import(compileSource("stores/runs/run-store.ts"));

const polpoRun = (dir, list) => node([BIN, ...runArguments(dir, list)]);

/** What the SQL stores add to a hand-off. */
export async function* stores() {
  await warmUp();
  const handOffWith = async (settings) =>
    median((await measureChain((model) => newRepository(model, { settings }), chain(8))).handOffs);
  const base = ["the file store", await handOffWith({})];
  yield row("Hand-off with SQLite", await handOffWith({ storage: "sqlite" }), "ms", { base });
  const postgres = await startPostgres({ fsync: "on" }).catch((error) => ({ missing: error.message }));
  const label = "Hand-off with PostgreSQL";
  if (postgres.missing) return yield { label, note: `Not measured. ${postgres.missing}` };
  try {
    yield row(label, await handOffWith({ storage: "postgres", databaseUrl: postgres.url }), "ms", { base });
  } finally {
    await postgres.stop();
  }
}

/** Each has waited half a second for its second reply. All but the first of the runners were spares. */
export async function rss() {
  await warmUp();
  async function whileWaiting(start) {
    const sizes = [];
    let pidOf;
    const pace = ({ turn }) => turn === 1 && sleep(500).then(async () => sizes.push(megabytesOf(await pidOf())));
    await withModel({ pace }, (model) => start(model, (given) => (pidOf = given)));
    return sizes;
  }
  const ofFloor = () =>
    whileWaiting((model, tell) => {
      const running = node(floorArguments(model), { cwd: newFolder() });
      tell(() => running.child.pid);
      return running;
    });
  const ofRunners = () =>
    whileWaiting((model, tell) => {
      const dir = newProject(model);
      tell(async () => JSON.parse((await node([BIN, "status", "--json", "--dir", dir])).stdout).runs[0].pid);
      return polpoRun(dir, chain(3));
    });
  const sizes = await medians(1, { polpo: ofRunners, floor: ofFloor });
  return [row("A waiting runner's RSS", sizes.polpo, "MB", { base: ["the floor", sizes.floor], times: 1.5 })];
}

/** From SIGKILL to the stored event that ends the run. Ticks are ten minutes apart, so none can help. */
export async function deadRunner() {
  const { kill } = await medians(5, { kill: noticeKill });
  return [row("A killed runner noticed", kill, "ms", { most: 250 })];
}

function noticeKill() {
  let onRequest;
  const asked = new Promise((resolve) => (onRequest = resolve));
  return withModel({ pace: () => new Promise(() => onRequest()) }, async (model) => {
    const polpo = await createOrchestrator({ dir: newProject(model, { settings: { tickInterval: "10m" } }) });
    await polpo.start();
    try {
      await polpo.tasks.add(task(0));
      await asked;
      // Until the wake-ups that the start caused are over.
      await sleep(300);
      const [{ pid }] = (await polpo.status.show()).runs;
      const noticed = new Promise((resolve) => polpo.on("agent:finished", resolve));
      return await timed(() => process.kill(pid, "SIGKILL") && Promise.race([noticed, sleep(5000, 0, { ref: false })]));
    } finally {
      await polpo.stop();
    }
  });
}

export function firstRequest() {
  return withModel({}, async (model) => {
    await polpoRun(newProject(model), tasks(1));
    return [row("A task's first request", model.log[0].bytes, "bytes", { most: 6000 })];
  });
}

/** From a reply to the next request, which is two messages. The context window is so large that nothing is compacted. */
export async function transcript() {
  const writes = 1000;
  const turnsOf = (start) =>
    withModel({ writes }, async (model) => {
      await start(model);
      const perMessage = model.log.slice(1).map(({ asked }, index) => (asked - model.log[index].answered) / 2);
      return { short: median(perMessage.slice(0, 50)), long: median(perMessage.slice(-50)) };
    });
  const roomy = { agent: { maxTurns: 2 * writes }, models: [{ id: "coder", contextWindow: 10_000_000 }] };
  const polpo = await turnsOf((model) => polpoRun(newProject(model, roomy), tasks(1)));
  const floor = await turnsOf((model) => node(floorArguments(model), { cwd: newFolder() }));
  const note = `floor, which also sends the whole conversation each turn: ${floor.short.toFixed(2)} ms, then ${floor.long.toFixed(2)} ms`;
  const stored = await medians(3, { short: () => storing(100), long: () => storing(2000) });
  return [
    row("Storing and reading back a message, of 2,000", stored.long, "ms", {
      base: ["of 100", stored.short],
      times: FLAT,
    }),
    row("A whole turn per message, the last 100 of 2,000", polpo.long, "ms", {
      base: ["the first 100", polpo.short],
      times: FLAT,
      note,
    }),
  ];
}

async function storing(count) {
  const runs = openRunStore(newFolder());
  const ms = await timed(() => {
    const opened = runs.openTranscript("s");
    for (let index = 0; index < count; index++) opened.append({ type: "user", text: "x".repeat(500) });
    if (runs.openTranscript("s").entries.length !== count) throw new Error("The transcript lost messages.");
  });
  return ms / count;
}
