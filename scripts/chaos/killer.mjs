// Gives each supervisor, runner and git a random fate. Fates hang on what a process has reached, not on its age alone,
// so that kills spread over all phases on a machine of any speed.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readText } from "./observe.mjs";
import { isAlive, kill } from "./processes.mjs";

/** Five deaths in a row, of a task's runners with no reply between them or of one git command, fail a task by design. */
const MAX_KILLS_IN_A_ROW = 4;

/**
 * A supervisor lives for some of these steps, and then for a moment more. Some live long, since only the supervisor that
 * made a checkout reuses it.
 */
const STEP = /^(task:transition|agent:spawned|assessment:|approval:|merge:|mission:)/;
const LIVES = { short: 10, long: 140, oddsOfLong: 0.2 };
const MAX_MOMENT_MS = 700;

/** What a git does, by its command, and how likely it is to be killed once it is seen. Most live too briefly for that. */
const GITS = [
  { phase: "moving a ref", command: / update-ref /, odds: 0.6 },
  { phase: "merging", command: / merge-(recursive|tree) /, odds: 0.6 },
  { phase: "storing objects", command: / (update-index|write-tree|commit-tree|hash-object|mktree|stash) /, odds: 0.45 },
  { phase: "filling an index or a folder", command: / (read-tree|checkout-index) /, odds: 0.45 },
  { phase: "reading", command: /./, odds: 0.3 },
];

export class Killer {
  /** Only those that hit a live process. */
  kills = [];
  /** Pairs of runners that were alive together, each with a claim on the same task and no result. */
  rivals = new Set();
  /** The pid of the latest supervisor. */
  supervisor;
  #isDatabaseDue = false;
  #setting;
  #seen = new WeakSet();
  #streaks = new Map();
  #timers = new Set();
  #stepsLeft = 0;
  #atLastStep;

  /** `titles` maps task ids to titles. Unless it `isArmed`, it only watches. `server` is PostgreSQL, if it is used. */
  constructor(setting) {
    this.#setting = setting;
  }

  supervisorSpawned(pid) {
    const { processes, random, server } = this.#setting;
    const supervisor = processes.addSupervisor(pid);
    const isInGit = () => processes.scan().some(({ parent, kind }) => parent === supervisor && kind === "git");
    const soon = (act) => this.#later(random() * MAX_MOMENT_MS, act);
    const killIn = (phase) => () => this.#kill(supervisor, isInGit() ? "in git" : phase);
    const draw = () => {
      this.#stepsLeft = Math.ceil(random() * (random() < LIVES.oddsOfLong ? LIVES.long : LIVES.short));
    };
    // One that outlives its database starts again, and so draws another fate.
    const dropDatabase = () => {
      this.#isDatabaseDue = this.supervisor === pid;
      draw();
    };
    this.supervisor = pid;
    this.#isDatabaseDue = false;
    this.#atLastStep = () => soon(server && random() < 0.5 ? dropDatabase : killIn("at work"));
    draw();
    if (random() < 0.25) soon(killIn("starting"));
    return supervisor;
  }

  /** The final checks log little, so their start ends most lives. */
  logged({ type }) {
    if (type === "mission:check:started" && this.#setting.random() < 0.7) this.#stepsLeft = 1;
    if (STEP.test(type) && --this.#stepsLeft === 0) this.#atLastStep();
  }

  /** Kills the database if its time has come, and starts it again after a while. */
  async restartDatabase() {
    const { server, isArmed, random } = this.#setting;
    if (!this.#isDatabaseDue || !isArmed) return;
    this.#isDatabaseDue = false;
    this.kills.push({ kind: "database", phase: "at work", drops: this.supervisor, at: performance.now() });
    await server.kill();
    await sleep(random() * 800);
    await server.start();
  }

  turnRequested({ title, request }) {
    const runner = this.runnersOf(title).find((one) => this.#holds(one));
    if (!runner) return;
    // A runner that asks a second time has stored a reply.
    if (++runner.requests > 1) this.#streaks.set(title, 0);
    const { random } = this.#setting;
    // Later turns are spared more often, lest a long conversation draw all the kills.
    if (random() < (request.turn < 6 ? 0.55 : 0.2)) this.#later(random() * 110, () => this.#killRunner(runner));
  }

  runnersOf(title) {
    return this.look().filter((one) => one.title === title && isAlive(one));
  }

  /** Reads the process table, deals with what is new in it, and returns the runners. */
  look() {
    const { processes, titles, random } = this.#setting;
    const runners = [];
    for (const one of processes.scan()) {
      if (one.kind === "runner") one.title ??= titles.get(one.runId.replace(/-r\d+$/, ""));
      if (one.title) runners.push(one);
      if (this.#seen.has(one) || !(one.title || one.kind === "git")) continue;
      this.#seen.add(one);
      one.requests = 0;
      if (one.kind === "git") this.#meetGit(one);
      else if (random() < 0.35) this.#later(random() * 250, () => this.#killRunner(one));
    }
    for (const [index, second] of runners.entries()) {
      for (const first of runners.slice(0, index).filter(({ title }) => title === second.title)) {
        const pair = [first, second];
        // Reading takes time, in which one runner may have followed the other.
        if (pair.every((one) => this.#holds(one)) && pair.every(isAlive))
          this.rivals.add(pair.map(({ runId, pid }) => `${runId} (pid ${pid})`).join(" and "));
      }
    }
    return runners;
  }

  stop() {
    this.#setting.isArmed = false;
    for (const timer of this.#timers) clearTimeout(timer);
  }

  /** Whether it has claimed its run, and left no result yet. */
  #holds(runner) {
    const folder = join(this.#setting.runsDir, runner.runId);
    runner.claimed ||= JSON.parse(readText(join(folder, "claim.json")) || "{}").data?.runner?.pid === runner.pid;
    runner.ended ||= existsSync(join(folder, "result.json"));
    return runner.claimed && !runner.ended;
  }

  #killRunner(runner) {
    this.#holds(runner);
    const { title, claimed, ended, requests } = runner;
    this.#killUnlessOften(
      runner,
      title,
      ended ? "ending" : requests > 0 ? "at work" : claimed ? "loading" : "starting",
    );
  }

  #meetGit(git) {
    const { phase, odds } = GITS.find(({ command }) => command.test(git.command));
    if (this.#setting.random() >= odds) return;
    // A repeat has the same command and environment. That names the call and its index, and is empty once git has ended.
    const env = readText(`/proc/${git.pid}/environ`);
    if (!env) return;
    const isAgents = git.parent.kind !== "supervisor";
    this.#killUnlessOften(git, `${git.parent.pid} ${git.command} ${env}`, isAgents ? "in an agent's command" : phase);
  }

  #killUnlessOften(target, key, phase) {
    const streak = this.#streaks.get(key) ?? 0;
    if (streak < MAX_KILLS_IN_A_ROW && this.#kill(target, phase)) this.#streaks.set(key, streak + 1);
  }

  #kill(target, phase) {
    if (!this.#setting.isArmed || target.isKilled || !kill(target)) return false;
    const { kind, pid, title, command } = Object.assign(target, { isKilled: true });
    const git = kind === "git" ? command.replace(/ -c \S+/g, "") : undefined;
    this.kills.push({ kind, phase, pid, title, git, at: performance.now() });
    return true;
  }

  #later(ms, act) {
    this.#timers.add(setTimeout(act, ms));
  }
}
