// The main measures: what a task costs on the settings that `polpo init` writes.
import { readFileSync, writeFileSync } from "node:fs";
import { freemem } from "node:os";
import { join } from "node:path";
import { inTurns, median, medians, row } from "./figures.mjs";
import { floorCpu, floorStarts } from "./floor.mjs";
import { timed } from "./processes.mjs";
import { git, newFolder, newProject } from "./project.mjs";
import { newRepository } from "./repository.mjs";
import { measureChain, measureRun, warmUp } from "./runs.mjs";
import { chain, commandCheck, tasks } from "./workload.mjs";

/** What each further runner takes of the machine's memory. The rest of its RSS is shared. */
const RUNNER_BYTES = 50 * 2 ** 20;

export function handOff() {
  return handOffRow("Hand-off, small repository", newRepository, { rounds: 2, times: 5 });
}

export async function* sharedFolder() {
  const project = (provider) => (model) => newProject(model, { settings: { audit: false }, provider });
  yield* await handOffRow("Hand-off without isolation or audit", project(), { rounds: 2, times: 1.5 });
  yield* await handOffRow("The same with a server that has no key", project({}), { rounds: 1 });
}

export function cpu() {
  return cpuRow("CPU per task, small repository", tasks(40), 12);
}

export async function* withCommand() {
  yield* await handOffRow("Hand-off, with a command as the check", newRepository, {
    rounds: 1,
    fieldsOf: commandCheck,
  });
  yield* await cpuRow("CPU per task, with a command as the check", tasks(20, commandCheck));
}

export async function* manyFiles() {
  await warmUp();
  const runWith = (files) => measureChain((model) => newRepository(model, { files }), chain(6));
  const [few, many] = [await runWith(2000), await runWith(20_000)];
  const { add } = await medians(3, {
    add: () => timed(() => git(many.dir, "worktree", "add", "--detach", newFolder())),
  });
  const note = `each: ${many.handOffs.map(Math.round).join(", ")} ms`;
  yield row("Hand-off, 20,000 files", median(many.handOffs), "ms", {
    base: ["one git worktree add", add],
    times: 0.75,
    note,
  });
  yield* growthRows("a chain of 6 in 20,000 files", many, "2,000 files", few);
}

export async function manyTasks() {
  await warmUp();
  const [few, many] = [await measureRun(newRepository, tasks(20)), await measureRun(newRepository, tasks(200))];
  return growthRows("200 tasks", many, "20 tasks", few);
}

export async function setups() {
  const counter = newCounter();
  const setup = `${counter.command}; mkdir -p deps; cp package-lock.json deps/`;
  async function project(model) {
    const dir = await newRepository(model, { settings: { ...counter.settings, setup } });
    writeFileSync(join(dir, "package-lock.json"), "{}\n");
    git(dir, "add", "package-lock.json");
    git(dir, "commit", "--message", "Add a lock file");
    return dir;
  }
  await measureChain(project, chain(10));
  return [row("Setup in a chain of 10 with one lock file", counter.read(), "runs", { most: 3 })];
}

export async function* checkRuns() {
  for (const count of [40, 200]) {
    const label = `Checks, ${count} parallel tasks`;
    if (freemem() < count * RUNNER_BYTES) {
      yield { label, note: `Not measured. It needs ${Math.ceil((count * RUNNER_BYTES) / 2 ** 30)} GB of free memory.` };
      continue;
    }
    const counter = newCounter();
    const { wallMs } = await measureRun(
      (model) => newRepository(model, { settings: { ...counter.settings, maxConcurrency: count } }),
      tasks(count, (index) => commandCheck(index, counter.command)),
      untilAllHaveAsked(count),
    );
    const note = `${counter.read()} runs in all, and the mission took ${Math.round(wallMs / 1000)} s`;
    yield row(label, counter.read() / count, "runs a task", { most: 6, note });
  }
}

async function handOffRow(label, project, { rounds, times, fieldsOf }) {
  await warmUp();
  const { polpo, floor } = await medians(rounds, {
    polpo: async () => (await measureChain(project, chain(10, fieldsOf))).handOffs,
    floor: () => floorStarts(9),
  });
  return [row(label, polpo, "ms", { base: ["the floor's start to request", floor], times })];
}

async function cpuRow(label, list, times) {
  await warmUp();
  const samples = await inTurns(1, { before: floorCpu, polpo: () => measureRun(newRepository, list), after: floorCpu });
  const [total, own, children] = ["cpuMs", "ownMs", "children"].map((key) => samples.polpo[0][key] / list.length);
  const note = `the supervisor, with its start, takes ${Math.round(own)} ms of it and starts ${children.toFixed(1)} processes a task`;
  return [row(label, total, "ms", { base: ["the floor", median([...samples.before, ...samples.after])], times, note })];
}

function growthRows(label, many, baseLabel, few) {
  return [
    row(`Time, ${label}`, many.wallMs / 1000, "s", { base: [baseLabel, few.wallMs / 1000], times: 12 }),
    row(`Peak memory of the largest process, ${label}`, many.peakMb, "MB", {
      base: [baseLabel, few.peakMb],
      times: 12,
    }),
  ];
}

/** A shell command that counts its own runs, and the settings that let it do so from a sandbox. */
function newCounter() {
  const folder = newFolder();
  const file = join(folder, "runs");
  return {
    command: `printf x >> '${file}'`,
    settings: { sandbox: { writable: [folder] } },
    read: () => readFileSync(file).length,
  };
}

/** A model that answers nobody before then, so that all tasks start from one commit and reach the merge queue together. */
function untilAllHaveAsked(count) {
  let [waiting, release] = [0];
  const allAsked = new Promise((resolve) => (release = resolve));
  return ({ turn }) => (turn === 0 && ++waiting === count ? release() : allAsked);
}
