// How much of a batch may land. A batch is a stack of commits, one for each task, and only its bottom part can land.
import type { DueCheck } from "../missions/final-checks.js";

/** `size` says on how many of the batch's tasks, from the bottom, something is run. */
export interface BatchTrials {
  /** The checks that so many tasks must pass together. */
  due(size: number): DueCheck[];
  /** A failure is run once more, and counts only if it fails again. */
  holds(check: DueCheck, size: number): Promise<boolean>;
  /** A single run. */
  passes(check: DueCheck, size: number): Promise<boolean>;
}

/** The task at `index` is the first with which `check` fails. */
export interface Clash {
  index: number;
  check: DueCheck;
}

/** How many tasks have passed all their checks together, and the clashes that kept it from being more. */
export async function passingPart(trials: BatchTrials, all: number): Promise<{ size: number; clashes: Clash[] }> {
  const passed = new Set<string>();
  async function run(how: "holds" | "passes", check: DueCheck, size: number): Promise<boolean> {
    const key = `${size} ${check.key}`;
    if (!passed.has(key) && (await trials[how](check, size))) passed.add(key);
    return passed.has(key);
  }
  async function firstFailing(size: number): Promise<DueCheck | undefined> {
    for (const check of trials.due(size)) if (!(await run("holds", check, size))) return check;
    return undefined;
  }

  const clashes: Clash[] = [];
  let size = all;
  while (size > 0) {
    const check = await firstFailing(size);
    if (!check) break;
    // Only this check is bisected. The others then run once, on the part that it leaves.
    let [good, bad] = [0, size];
    while (bad - good > 1) {
      const middle = (good + bad) >> 1;
      const due = trials.due(middle).find(({ key }) => key === check.key);
      if (!due || (await run("passes", due, middle))) good = middle;
      else bad = middle;
    }
    clashes.push({ index: good, check });
    size = good;
  }
  return { size, clashes };
}
