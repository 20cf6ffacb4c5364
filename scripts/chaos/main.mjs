// `npm run chaos`: runs two missions again and again while killing their supervisors, runners and gits.
import { cpSync, existsSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { removeProviderVariables } from "../keyless-env.mjs";
import { startPostgres } from "../postgres.mjs";
import { root } from "../root.mjs";
import { interruptedCalls, repeatedTurns, violationsOf } from "./checks.mjs";
import { createMission } from "./mission.mjs";
import { checkoutsOf, tempOf } from "./observe.mjs";
import { seeded } from "./random.mjs";
import { runRound } from "./round.mjs";
import { createSteeredMission } from "./steered.mjs";
import { STORAGE_KINDS } from "./storage.mjs";

/** What a round that is under way is expected to add, for each of its tasks, when deciding whether to start another. */
const KILLS_PER_TASK = 16;
const SHOWN_VIOLATIONS = 12;

const command = new Command("npm run chaos --")
  .description(
    "Kills supervisors, runners and gits at random, and checks from outside that nothing is lost or doubled.",
  )
  .option("--kills <count>", "how many live processes to kill at least: every round runs to its end", wholeNumber, 100)
  .option("--seed <number>", "fixes the mission and the dice, though not the system's timing", wholeNumber, 1)
  .option("--no-isolation", "work in a plain folder, and not in a git repository with a checkout for each task")
  .addOption(new Option("--only <mission>", "run one of the two missions").choices(["features", "steering"]))
  .option("--jobs <count>", "how many rounds run at once (default: 2, and 1 with postgres)", wholeNumber)
  .addOption(
    new Option("--storage <kind>", "with postgres, a server of its own is killed too")
      .choices(STORAGE_KINDS)
      .default("file"),
  )
  .parse();
const { kills, seed, storage, isolation, only, jobs = storage === "postgres" ? 1 : 2 } = command.opts();
if (!existsSync("/proc/self/cwd"))
  command.error("error: the soak reads the process table from /proc. Run it on Linux.");
if (kills === 0 || jobs === 0) command.error("error: --kills and --jobs must be at least 1.");
if (storage === "postgres" && jobs > 1)
  command.error("error: a round kills the database, so no other can share it. Leave out --jobs.");

removeProviderVariables();
const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stop.abort());
const server =
  storage === "postgres" ? await startPostgres().catch((error) => command.error(`error: ${error.message}`)) : undefined;
const home = realpathSync(mkdtempSync(join(tmpdir(), "polpo-chaos-")));
Object.assign(process.env, { XDG_STATE_HOME: join(home, "state"), XDG_CACHE_HOME: join(home, "cache") });
const missions = [createMission(seed, isolation), createSteeredMission(isolation)].filter(
  ({ name }) => name === (only ?? name),
);
/** The missions share the kills equally. `kills` counts those of rounds that have ended. */
const accounts = missions.map((mission) => ({ mission, kills: 0, running: 0, isBroken: false }));
const figures = {
  missions: 0,
  tasks: 0,
  "acts of steering": 0,
  "reused checkouts": 0,
  requests: 0,
  "repeated turns": 0,
  "interrupted calls": 0,
  violations: 0,
};
const hits = [];
let rounds = 0;

console.log(`Seed ${seed}, at least ${kills} kills, in ${home}`);
try {
  const dist = snapshotBuild();
  await Promise.all(Array.from({ length: jobs }, () => work(dist)));
} finally {
  await server?.stop();
  rmSync(figures.violations > 0 ? join(home, "build") : home, { recursive: true, force: true, maxRetries: 3 });
}
printFigures();
process.exitCode = stop.signal.aborted ? 130 : Number(figures.violations > 0);

/** Plays one round after another, each of the mission that is furthest from its share. */
async function work(dist) {
  while (!stop.signal.aborted) {
    const due = (one) => kills / accounts.length - one.kills - one.running * one.mission.roles.size * KILLS_PER_TASK;
    const [account] = accounts.filter((one) => due(one) > 0 && !one.isBroken).sort((a, b) => due(b) - due(a));
    if (!account) return;
    await play(dist, account);
  }
}

/** A mission that has a reference runs first with no kills. Other rounds run meanwhile, and wait for it to be judged. */
async function play(dist, account) {
  const { mission } = account;
  const isArmed = !mission.hasReference || account.reference !== undefined;
  const index = rounds++;
  const dir = join(home, `round-${index}`);
  const random = seeded(seed, index);
  account.running += Number(isArmed);
  const running = runRound({ dir, dist, mission, isArmed, random, signal: stop.signal, kind: storage, server });
  if (!isArmed) account.reference = running;
  let [round, violations] = [undefined, []];
  try {
    round = await running;
    violations = violationsOf(round, await account.reference);
  } catch (error) {
    if (stop.signal.aborted) return;
    violations = [`the round can be judged: ${error.stack}`];
  }
  account.running -= Number(isArmed);
  account.kills += round?.kills.length ?? 0;
  // Without this, a product that cannot start would be tried for ever.
  if (isArmed && round?.kills.length === 0) violations.push("no kill hit a live process");
  account.isBroken ||= isArmed ? !round?.kills.length : violations.length > 0;
  figures.violations += violations.length;
  if (round) count(round);
  const what = isArmed ? `${round?.kills.length ?? 0} kills (${byKind(round?.kills ?? [])})` : "the reference";
  console.log(`Round ${index}, ${mission.name}: ${what}. ${hits.length} kills in all, at ${elapsed()}`);
  if (violations.length > 0) return report(dir, round, violations);
  for (const folder of [dir, tempOf(dir), ...checkoutsOf(dir)]) rmSync(folder, { recursive: true, force: true });
}

/** A copy of the build, so that a rebuild during the soak changes nothing. */
function snapshotBuild() {
  for (const name of ["dist", "package.json"]) cpSync(join(root, name), join(home, "build", name), { recursive: true });
  symlinkSync(join(root, "node_modules"), join(home, "build/node_modules"));
  return join(home, "build/dist");
}

function count(round) {
  hits.push(...round.kills);
  figures.missions++;
  figures.tasks += round.tasks.length;
  figures["acts of steering"] += round.acts.length;
  figures["reused checkouts"] += round.reuses;
  figures.requests += round.calls.length;
  figures["repeated turns"] += repeatedTurns(round).length;
  figures["interrupted calls"] += interruptedCalls(round).size;
}

function report(dir, round, violations) {
  for (const violation of violations.slice(0, SHOWN_VIOLATIONS)) console.error(`VIOLATION ${violation}`);
  if (!round) return console.error(`The project is kept in ${dir}`);
  const calls = round.calls.map(({ number, title, at, request: { model, turn, last } }) => {
    return { number, title, at, model, turn, last: last.slice(0, 1000) };
  });
  const entries = [...round.kills, ...round.acts, ...calls].sort((a, b) => a.at - b.at);
  const timeline = entries.map((entry) => ({ ...entry, at: new Date(performance.timeOrigin + entry.at) }));
  const write = (name, lines) => writeFileSync(join(dir, name), lines.map((line) => `${line}\n`).join(""));
  write(
    "timeline.jsonl",
    timeline.map((entry) => JSON.stringify(entry)),
  );
  write(
    "events.jsonl",
    round.events.map((event) => JSON.stringify(event)),
  );
  write("violations.txt", violations);
  console.error(`The project is kept in ${dir}, with violations.txt, timeline.jsonl and events.jsonl`);
}

function printFigures() {
  const rows = tally(hits, "kind").flatMap(([kind, total]) => {
    const own = hits.filter((hit) => hit.kind === kind);
    return [[`  ${kind}`, total], ...tally(own, "phase").map(([phase, part]) => [`    ${phase}`, part])];
  });
  console.log();
  for (const [name, value] of [["kills", hits.length], ...rows, ...Object.entries(figures), ["time", elapsed()]]) {
    console.log(`${name.padEnd(34)}${String(value).padStart(8)}`);
  }
}

function byKind(some) {
  return tally(some, "kind")
    .map(([kind, total]) => `${total} ${kind}`)
    .join(", ");
}

function tally(some, field) {
  const values = some.map((hit) => hit[field]);
  return [...new Set(values)].sort().map((value) => [value, values.filter((one) => one === value).length]);
}

function elapsed() {
  return `${Math.round(performance.now() / 1000)} s`;
}

function wholeNumber(text) {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Give a whole number of at most nine digits.");
  return Number(text);
}
