// One mission in a fresh folder, from its first supervisor to its end. Returns the evidence, and judges none of it.
import { spawn } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { Killer } from "./killer.mjs";
import { effectsFile, SETTINGS } from "./mission.mjs";
import { COST, startModel } from "./model.mjs";
import { checkoutsPrefixOf, listFolder, readLedger, readText, tempOf } from "./observe.mjs";
import { respond } from "./person.mjs";
import { kill, Processes } from "./processes.mjs";
import { createRepository, isolationSettings, observeRepository } from "./repository.mjs";
import { storageOf } from "./storage.mjs";
import { FOLDERS_LOG, LEFTOVERS_LOG } from "./tooling.mjs";

const POLL_MS = 20;
const STALL_MS = 90_000;
const ROUND_MS = 1_200_000;
const EXIT_GRACE_MS = 2_000;
/** A supervisor that found nothing to do is replaced at the next event, or after this long. */
const IDLE_MS = 2_000;
/** All passed, a task failed, and a person is needed. */
const ORDERLY_EXITS = [0, 1, 3];

/** Unless it `isArmed`, nothing is killed. */
export async function runRound({ dir, dist, mission, random, isArmed, signal, kind, server }) {
  const storage = storageOf(kind, dir, server);
  const titles = new Map();
  const processes = new Processes([`${dir}/`, `${tempOf(dir)}/`, checkoutsPrefixOf(dir)]);
  const killer = new Killer({ processes, titles, random, isArmed, server, runsDir: storage.runsDir });
  const model = await startModel({
    roles: mission.roles,
    isolation: mission.isolation,
    random,
    onTurn: (turn) => killer.turnRequested(turn),
    supervisor: () => killer.supervisor,
  });
  const { turns, calls } = model;
  const log = { mission, turns, calls, events: [], mishaps: [], raises: [], acts: [], stops: [], stored: new Set() };
  const round = { ...log, dir, dist, random, signal, titles, killer, storage, counts: new Map(), steered: new Set() };
  try {
    writeProject(dir, mission, model.baseUrl, storage);
    const userBefore = mission.isolation && createRepository(dir);
    const { createOrchestrator } = await import(pathToFileURL(join(dist, "index.js")));
    round.polpo = await createOrchestrator({ dir });
    await drive(round);
    killer.stop();
    for (let ms = 0; ms < EXIT_GRACE_MS && processes.alive().length > 0; ms += POLL_MS) await sleep(POLL_MS);
    const outcome = await observe(round, processes);
    return { ...log, ...outcome, userBefore, kills: killer.kills, rivals: killer.rivals };
  } finally {
    round.isOver = true;
    killer.stop();
    for (let pass = 0; pass < 20 && processes.alive().filter(kill).length > 0; pass++) await sleep(POLL_MS);
    await model.close();
    await storage.close();
  }
}

async function observe({ dir, mission, polpo, titles, events }, processes) {
  // The files are listed first, since opening the store tidies up.
  const temporary = listFolder(tempOf(dir)).map((name) => `tmp/${name}`);
  const left = { processes: processes.alive(), files: [...listFolder(dir, { recursive: true }), ...temporary] };
  const repository = mission.isolation && observeRepository(dir);
  const tasks = await Promise.all([...titles.keys()].map((id) => polpo.tasks.show({ id })));
  const read = (path) => readText(join(dir, path));
  const linesOf = (path) => read(path).match(/.+/g) ?? [];
  const id = events.find(({ type }) => type === "mission:executed")?.data.missionId;
  return {
    left,
    repository,
    tasks,
    effects: new Map(tasks.map(({ title }) => [title, linesOf(effectsFile(title))])),
    leftovers: linesOf(LEFTOVERS_LOG),
    reuses:
      new Set(linesOf(FOLDERS_LOG)).size - new Set(linesOf(FOLDERS_LOG).map((line) => line.replace(/^\S+/, ""))).size,
    readResult: repository ? (path) => repository.tree.get(path) : read,
    ledger: readLedger(dir),
    report: id && (await polpo.missions.show({ id })),
  };
}

/** Keeps a supervisor going, and a person at hand, until the mission has ended and a supervisor has left by itself. */
async function drive(round) {
  const { mission, events, counts, killer, mishaps, signal, storage, titles } = round;
  const hasEnded = () => counts.get("mission:completed") >= mission.endings;
  const began = performance.now();
  const responses = [];
  let [movedAt, supervisor] = [began, undefined];
  while (mishaps.length === 0) {
    signal.throwIfAborted();
    const ending = supervisor?.ending;
    for (const event of await storage.newEvents()) {
      const { type, data } = event;
      events.push(event);
      counts.set(type, (counts.get(type) ?? 0) + 1);
      if (type === "task:created") titles.set(data.taskId, data.title);
      if (type === "task:transition" || type === "agent:spawned") movedAt = performance.now();
      killer.logged(event);
      responses.push(respond(round, event));
    }
    if (ending === "left" && hasEnded()) break;
    const isIdle = ending === "left" && events.at(-1)?.type === "orchestrator:shutdown";
    if (!supervisor || (ending && !(isIdle && performance.now() - supervisor.endedAt < IDLE_MS))) {
      if (ending && mission.hasReference) for (const verdict of await storage.verdicts()) round.stored.add(verdict);
      // Given the file of a mission that has ended, `polpo run` would start it anew.
      supervisor = startSupervisor(round, counts.has("mission:executed") ? [] : ["mission.json"]);
    }
    killer.look();
    if (!hasEnded()) await killer.restartDatabase();
    if (performance.now() - movedAt > STALL_MS) mishaps.push(`no task has moved for ${STALL_MS / 1000} s`);
    if (performance.now() - began > ROUND_MS) mishaps.push(`the mission has not ended in ${ROUND_MS / 1000} s`);
    await sleep(POLL_MS);
  }
  round.isOver = true;
  await Promise.all(responses);
}

function startSupervisor({ dir, dist, killer, mishaps }, args) {
  const env = { ...process.env, TMPDIR: tempOf(dir) };
  const options = { cwd: dir, env, stdio: ["ignore", "pipe", "pipe"] };
  const child = spawn(process.execPath, [join(dist, "bin.js"), "run", "--json", ...args], options);
  const supervisor = { ending: undefined };
  const victim = killer.supervisorSpawned(child.pid);
  let result = "";
  child.stdout.on("data", (chunk) => {
    result += chunk;
  });
  child.stderr.on("data", (chunk) => appendFileSync(join(dir, "supervisors.log"), chunk));
  child.on("close", (code, signal) => {
    supervisor.ending = victim.isKilled && signal ? "killed" : "left";
    supervisor.endedAt = performance.now();
    const orderly = ORDERLY_EXITS.includes(code) && result.includes('"tasks"');
    if (supervisor.ending === "left" && !orderly) mishaps.push(`a supervisor ended with ${signal ?? code}: ${result}`);
  });
  return supervisor;
}

function writeProject(dir, { definition, isolation }, baseUrl, storage) {
  for (const folder of [join(dir, ".polpo"), join(dir, "effects"), tempOf(dir)]) mkdirSync(folder, { recursive: true });
  const models = ["coder", "brain"].map((id) => ({ id, contextWindow: 128_000, cost: COST }));
  const config = {
    agents: [{ name: "dev", model: "scripted:coder" }],
    providers: { scripted: { baseUrl, models } },
    settings: {
      orchestratorModel: "scripted:brain",
      ...SETTINGS,
      ...storage.settings,
      ...(isolation && isolationSettings(dir)),
    },
  };
  writeFileSync(join(dir, ".polpo/polpo.json"), JSON.stringify(config, null, 2));
  writeFileSync(join(dir, "mission.json"), JSON.stringify(definition, null, 2));
}
