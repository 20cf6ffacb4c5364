// One `polpo run`, measured. `project` is given the model, and makes the project's folder.
import { setTimeout as sleep } from "node:timers/promises";
import { usageOfPolpo } from "./processes.mjs";
import { newProject, runArguments, withModel } from "./project.mjs";
import { chain } from "./workload.mjs";

const REPLY_MS = 300;

/** Gives what the run used, its folder and the model's log. Throws unless each task was done at the first try. */
export function measureRun(project, list, pace) {
  return withModel({ pace }, async (model) => {
    const dir = await project(model);
    const usage = await usageOfPolpo(runArguments(dir, list));
    const { log } = model;
    if (log.length !== 2 * list.length) throw new Error(`${list.length} tasks made ${log.length} requests.`);
    return { ...usage, dir, log };
  });
}

/** Adds `handOffs`: from each task's last reply to the next one's first request, with a model that takes its time. */
export async function measureChain(project, list) {
  const { log, ...run } = await measureRun(project, list, () => sleep(REPLY_MS));
  const handOffs = log.flatMap(({ turn, asked }, at) => (turn === 0 && at > 0 ? asked - log[at - 1].answered : []));
  return { ...run, handOffs };
}

let warm;

/** Fills the code caches, as a user's first task does. */
export function warmUp() {
  warm ??= measureRun(newProject, chain(2));
  return warm;
}
