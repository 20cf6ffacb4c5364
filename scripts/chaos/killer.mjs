// Gives each supervisor and runner a random fate. Fates hang on what a process has reached, not on its age alone,
// so that kills spread over all phases on a machine of any speed.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { kill, processesIn, readText } from "./observe.mjs";

/** Five runner deaths in a row with no reply between them fail a task by design, so the killer stops at four. */
export const MAX_KILLS_IN_A_ROW = 4;

/** On a busy machine, supervisors would die before any could move a task. After so many, the next lives until it has. */
const MAX_FRUITLESS_LIVES = 2;

export class Killer {
  /** Only those that hit a live process. */
  kills = [];
  /** Pairs of runners that were alive together, each with a claim on the same task and no result. */
  rivals = new Set();
  /** The pid of the latest supervisor. */
  supervisor;
  #isDatabaseDue = false;
  #setting;
  #runners = new Map();
  #streaks = new Map();
  #timers = new Set();
  #onSupervising;
  #onMove;
  #fruitless = 0;

  /** `titles` maps task ids to titles. `budget` is the most kills to make. `server` is PostgreSQL, if it is used. */
  constructor(setting) {
    this.#setting = setting;
  }

  supervisorSpawned(pid) {
    const { dir, random, server } = this.#setting;
    const isInGit = () => processesIn(dir).some(({ parent, command }) => parent === pid && command.startsWith("git "));
    const after = (ms, kind) =>
      this.#later(ms, () => this.#kill({ pid, kind: isInGit() ? "supervisor, in git" : kind }));
    // One that outlives its database starts again, and so draws another fate.
    const atWork = () => {
      if (!server || random() < 0.5) return after(random() * 1800, "supervisor, at work");
      this.#later(random() * 1800, () => {
        this.#isDatabaseDue = this.supervisor === pid;
      });
    };
    this.supervisor = pid;
    this.#isDatabaseDue = false;
    this.#onSupervising = undefined;
    this.#onMove = undefined;
    if (this.#fruitless++ >= MAX_FRUITLESS_LIVES) this.#onMove = () => after(random() * 1800, "supervisor, at work");
    else if (random() < 0.2) after(random() * 700, "supervisor, starting");
    else this.#onSupervising = (its) => its === pid && atWork();
  }

  supervising(pid) {
    this.#onSupervising?.(pid);
  }

  /** Kills the database if its time has come, and starts it again after a while. */
  async restartDatabase() {
    const { server, budget, random } = this.#setting;
    if (!this.#isDatabaseDue || this.kills.length >= budget) return;
    this.#isDatabaseDue = false;
    this.kills.push({ kind: "database", drops: this.supervisor, at: performance.now() });
    await server.kill();
    await sleep(random() * 800);
    await server.start();
  }

  taskMoved() {
    this.#fruitless = 0;
    this.#onMove?.();
    this.#onMove = undefined;
  }

  turnRequested({ title, request }) {
    const runner = this.look().find((one) => one.title === title && one.claimed && !one.ended);
    if (!runner) return;
    // A runner that asks a second time has stored a reply.
    if (++runner.requests > 1) this.#streaks.set(title, 0);
    const { random } = this.#setting;
    // Later turns are spared more often, lest a long conversation draw all the kills.
    if (random() < (request.turn < 6 ? 0.4 : 0.2)) this.#later(random() * 110, () => this.#killRunner(runner));
  }

  /** Reads the process table, and returns the live runners. */
  look() {
    const { dir, titles, random } = this.#setting;
    const live = [];
    for (const { pid, runId } of processesIn(dir)) {
      const title = runId && titles.get(runId.replace(/-r\d+$/, ""));
      if (!title) continue;
      const key = `${runId} (pid ${pid})`;
      const runner = this.#runners.get(key) ?? { key, pid, runId, title, requests: 0 };
      if (!this.#runners.has(key) && random() < 0.25) this.#later(random() * 250, () => this.#killRunner(runner));
      this.#runners.set(key, runner);
      live.push(this.#refresh(runner));
    }
    const holders = live.filter(({ claimed, ended }) => claimed && !ended);
    for (const holder of holders) {
      const first = holders.find(({ title }) => title === holder.title);
      if (first === holder) continue;
      // A scan takes time, in which one runner may have followed the other.
      const pids = processesIn(dir).map(({ pid }) => pid);
      if (pids.includes(first.pid) && pids.includes(holder.pid)) this.rivals.add(`${first.key} and ${holder.key}`);
    }
    return live;
  }

  stop() {
    for (const timer of this.#timers) clearTimeout(timer);
  }

  #refresh(runner) {
    const folder = join(this.#setting.runsDir, runner.runId);
    runner.claimed ||= JSON.parse(readText(join(folder, "claim.json")) || "{}").data?.runner?.pid === runner.pid;
    runner.ended ||= existsSync(join(folder, "result.json"));
    return runner;
  }

  #killRunner(runner) {
    const { pid, title, claimed, ended, requests } = this.#refresh(runner);
    const streak = this.#streaks.get(title) ?? 0;
    if (runner.killed || streak >= MAX_KILLS_IN_A_ROW) return;
    const phase = ended ? "ending" : requests > 0 ? "at work" : claimed ? "loading" : "starting";
    runner.killed = this.#kill({ pid, title, kind: `runner, ${phase}` });
    if (runner.killed) this.#streaks.set(title, streak + 1);
  }

  #kill(target) {
    const hit = this.kills.length < this.#setting.budget && kill(target.pid, this.#setting.dir);
    if (hit) this.kills.push({ ...target, at: performance.now() });
    return hit;
  }

  #later(ms, act) {
    this.#timers.add(setTimeout(act, ms));
  }
}
