// One mission in a fresh folder, from its first supervisor to its end. Returns the evidence, and judges none of it.
import { spawn } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { Killer } from "./killer.mjs";
import { effectsFile, SETTINGS } from "./mission.mjs";
import { startModel } from "./model.mjs";
import { followEvents, kill, listFolder, processesIn, readText } from "./observe.mjs";

const POLL_MS = 25;
const STALL_MS = 45_000;
const ROUND_MS = 300_000;
const EXIT_GRACE_MS = 2_000;
/** All passed, a task failed, and a person is needed. */
const ORDERLY_EXITS = [0, 1, 3];

export async function runRound({ dir, dist, mission, random, budget, signal }) {
  const titles = new Map();
  const killer = new Killer({ dir, titles, random, budget });
  const model = await startModel({ roles: mission.roles, random, onTurn: (turn) => killer.turnRequested(turn) });
  try {
    writeProject(dir, mission, model.baseUrl);
    const { createOrchestrator } = await import(pathToFileURL(join(dist, "index.js")));
    const polpo = await createOrchestrator({ dir });
    const round = { dir, dist, mission, random, signal, titles, killer, polpo, events: [], mishaps: [] };
    await drive(round);
    killer.stop();
    for (let ms = 0; ms < EXIT_GRACE_MS && processesIn(dir).length > 0; ms += POLL_MS) await sleep(POLL_MS);
    // The files are listed first, since opening the store tidies up.
    const left = { processes: processesIn(dir), files: listFolder(dir, { recursive: true }) };
    const tasks = await Promise.all([...titles.keys()].map((id) => polpo.tasks.show({ id })));
    const linesOf = (title) => readText(join(dir, effectsFile(title))).match(/.+/g) ?? [];
    const effects = new Map(tasks.map(({ title }) => [title, linesOf(title)]));
    const { events, mishaps } = round;
    const { turns, requests } = model;
    return {
      mission,
      tasks,
      effects,
      events,
      mishaps,
      left,
      turns,
      requests,
      kills: killer.kills,
      rivals: killer.rivals,
    };
  } finally {
    killer.stop();
    for (let pass = 0; pass < 20 && processesIn(dir).filter(({ pid }) => kill(pid, dir)).length > 0; pass++) {
      await sleep(POLL_MS);
    }
    await model.close();
  }
}

/** Keeps a supervisor going, and plays the person, until the mission has ended and a supervisor has left by itself. */
async function drive(round) {
  const { events, killer, mishaps, signal, titles } = round;
  const newEvents = followEvents(round.dir);
  const has = (type) => events.some((event) => event.type === type);
  const began = performance.now();
  const deciding = [];
  let movedAt = began;
  let supervisor;
  while (mishaps.length === 0) {
    signal.throwIfAborted();
    const ending = supervisor?.ending;
    for (const event of newEvents()) {
      const { type, data } = event;
      events.push(event);
      if (type === "task:created") titles.set(data.taskId, data.title);
      if (type === "task:transition" || type === "agent:spawned") movedAt = performance.now();
      if (type === "orchestrator:started") killer.supervising(data.pid);
      if (type === "approval:requested") deciding.push(decide(round, data));
    }
    if (ending === "left" && has("mission:completed")) break;
    // Given the file of a mission that has ended, `polpo run` would start it anew.
    if (!supervisor || ending) supervisor = startSupervisor(round, has("mission:executed") ? [] : ["mission.json"]);
    killer.look();
    if (performance.now() - movedAt > STALL_MS) mishaps.push(`no task has moved for ${STALL_MS / 1000} s`);
    if (performance.now() - began > ROUND_MS) mishaps.push(`the mission has not ended in ${ROUND_MS / 1000} s`);
    await sleep(POLL_MS);
  }
  await Promise.all(deciding);
}

function startSupervisor({ dir, dist, killer, mishaps }, args) {
  const env = { ...process.env, TMPDIR: join(dir, "tmp") };
  const options = { cwd: dir, env, stdio: ["ignore", "pipe", "pipe"] };
  const child = spawn(process.execPath, [join(dist, "bin.js"), "run", "--json", ...args], options);
  const supervisor = { ending: undefined };
  let result = "";
  child.stdout.on("data", (chunk) => {
    result += chunk;
  });
  child.stderr.on("data", (chunk) => appendFileSync(join(dir, "supervisors.log"), chunk));
  child.on("close", (code, signal) => {
    supervisor.ending = killer.kills.some(({ pid }) => pid === child.pid) ? "killed" : "left";
    const orderly = ORDERLY_EXITS.includes(code) && result.includes('"tasks"');
    if (supervisor.ending === "left" && !orderly) mishaps.push(`a supervisor ended with ${signal ?? code}: ${result}`);
  });
  killer.supervisorSpawned(child.pid);
  return supervisor;
}

/** Decides by the approval's id, so that trying again after a supervisor's death cannot settle a later request. */
async function decide({ polpo, mission, titles, events, random, mishaps }, { approvalId: id, taskId }) {
  const title = titles.get(taskId);
  const asked = events.filter(({ type, data }) => type === "approval:requested" && data.taskId === taskId).length;
  const verdict = mission.roles.get(title).decisions[asked - 1];
  if (!verdict) return void mishaps.push(`${title} asks for an approval too many, ${id}`);
  const words = verdict === "revise" ? { feedback: "Revise it." } : { note: "As discussed." };
  for (let tries = 1; mishaps.length === 0; tries++) {
    await sleep(random() * 400);
    try {
      return void (await polpo.approvals[verdict]({ id, by: "chaos", ...words }));
    } catch (error) {
      if (error.code === "conflict" && tries > 1) return;
      if (error.code !== "unreachable") mishaps.push(`${verdict} of ${title} failed: ${error.message}`);
    }
  }
}

function writeProject(dir, { definition }, baseUrl) {
  for (const folder of [".polpo", "effects", "tmp"]) mkdirSync(join(dir, folder), { recursive: true });
  const models = ["coder", "brain"].map((id) => ({ id, contextWindow: 128_000, cost: { input: 3, output: 15 } }));
  const config = {
    agents: [{ name: "dev", model: "scripted:coder" }],
    providers: { scripted: { baseUrl, models } },
    settings: { orchestratorModel: "scripted:brain", ...SETTINGS },
  };
  writeFileSync(join(dir, ".polpo/polpo.json"), JSON.stringify(config, null, 2));
  writeFileSync(join(dir, "mission.json"), JSON.stringify(definition, null, 2));
}
