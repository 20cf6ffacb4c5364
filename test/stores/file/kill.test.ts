import { expect, test } from "vitest";
import { tempDir } from "../../support/temp.js";
import { STORY, task } from "../fixtures.js";
import { program } from "../programs/launch.js";
import { copyOf, open } from "./setup.js";

const AFTER_STEP = [[], [task("a"), task("b")], [task("a", "done"), task("b", "failed")], [task("b", "execution")]];

async function expectWholeCommits(dir: string, acknowledged: number): Promise<void> {
  const { store, seqs, damage } = await open(dir);
  const steps = store.lastSeq();
  expect([acknowledged, acknowledged + 1]).toContain(steps);
  expect(await store.page("tasks", { limit: 9, order: "oldest" })).toEqual(AFTER_STEP[steps]);
  expect(await seqs()).toEqual([1, 2, 3].slice(0, steps));
  expect(damage).toEqual([]);
  await store.close();
}

test("a kill at any write keeps every acknowledged commit, and half of none", async () => {
  const start = program("committer");
  for (let killAt = 1; ; killAt++) {
    const dir = tempDir();
    const { ended, lines } = start([dir, "3", String(killAt)]);
    const outcome = await ended;
    await expectWholeCommits(dir, lines().length);
    if (outcome !== "SIGKILL") return expect([outcome, killAt > 15]).toEqual([0, true]);
  }
});

test("a kill at any write of a replay changes nothing", async () => {
  const start = program("committer");
  const running = await open();
  for (const step of STORY.slice(0, 2)) await running.store.commit(step);
  const killed = copyOf(running.dir);
  for (let killAt = 1; ; killAt++) {
    const dir = copyOf(killed);
    const outcome = await start([dir, "0", String(killAt)]).ended;
    await expectWholeCommits(dir, 2);
    if (outcome !== "SIGKILL") return expect([outcome, killAt > 4]).toEqual([0, true]);
  }
});
