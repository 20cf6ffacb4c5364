import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { writeFiles } from "../../support/git.js";
import { dataOf } from "../../support/scripts.js";
import { tempDir } from "../../support/temp.js";
import { checked, queueTogether, repositoryRig } from "./rig.js";

test("a batch lands without the task that conflicts and the one that breaks a check, whose agents mend that", async () => {
  const work = {
    a: "echo a > line.txt; ln -s old.txt link",
    conflicts: "echo b > line.txt",
    breaks: "mv old.txt new.txt",
    z: "touch z",
  };
  const mend = { conflicts: "echo a b > line.txt", breaks: "ln -sf new.txt link" };
  const rig = await repositoryRig(({ title, round }) => (round === 0 ? work[title as "a"] : mend[title as "breaks"]), {
    files: { "line.txt": "start\n", "old.txt": "text\n" },
  });
  await queueTogether(rig, checked("a", "cat link"), checked("conflicts"), checked("breaks"), checked("z"));
  rig.polpo.on("approval:requested", ({ taskId: id }) => rig.polpo.approvals.approve({ id }));
  await rig.polpo.start();
  await expect
    .poll(async () => (await rig.polpo.missions.show({ id: "m" })).status, { interval: 200 })
    .toBe("completed");

  expect([rig.landed()[0], rig.landed().sort()]).toEqual(["a", ["a", "breaks", "conflicts", "z"]]);
  expect(["line.txt", "link"].map(rig.onBranch)).toEqual(["a b", "new.txt"]);
  expect(Object.keys(work).map(rig.told)).toEqual([
    [],
    [expect.stringContaining("line.txt")],
    [expect.stringContaining('a check of "a"')],
    [],
  ]);
  expect(await rig.checkouts.kept()).toEqual([]);
});

test("a command that two agents share runs in a batch with the variables of each", async () => {
  vi.stubEnv("STRICT", "1");
  onTestFinished(() => void vi.unstubAllEnvs());
  const rig = await repositoryRig(({ title }) => `touch ${title}`, {
    agents: [{ name: "dev" }, { name: "strict", env: ["STRICT"] }],
  });
  const command = 'test -z "$STRICT" || ! ls a b';
  await queueTogether(rig, checked("a", command, { assignTo: "dev" }), checked("b", command, { assignTo: "strict" }));
  await rig.polpo.start();
  await expect.poll(() => dataOf(rig.polpo.events, "merge:landed").length).toBeGreaterThan(0);

  expect(rig.landed()).toEqual(["a"]);
  expect(dataOf(rig.polpo.events, "log").map(({ message }) => message)).toEqual(
    expect.arrayContaining([
      'Checking 2 queued tasks together: "a", "b".',
      `The batch fails \`${command}\` with its work, so it is checked alone.`,
    ]),
  );
});

test("a batch frees slots, takes no work that was cancelled or edited meanwhile, and its pass serves the mission's end", async () => {
  const outside = tempDir({ hold: "", runs: "" });
  const runs = () => readFileSync(join(outside, "runs"), "utf8").split("\n").filter(Boolean);
  const hold = `while [ -e ${outside}/hold ]; do sleep 0.05; done`;
  const command = `if [ -e a.x -a -e b.x ]; then echo *.x >> ${outside}/runs; ${hold}; fi`;
  const rig = await repositoryRig(({ title }) => `touch ${title}.x`, {
    settings: { sandbox: { writable: [outside] } },
  });
  const { tasks } = rig.polpo;
  await queueTogether(rig, ...["a", "cancelled", "b", "edited"].map((title) => checked(title, command)));
  await rig.polpo.start();
  await expect.poll(runs).toHaveLength(1);
  expect((await tasks.show({ id: "b" })).waitingOn).toContain('behind "a", whose batch may take it along');

  // The four had all the slots.
  await tasks.add({ title: "loose" });
  await rig.reaches("loose", "done");
  await tasks.cancel({ id: "cancelled" });
  await tasks.remove({ id: "cancelled" });
  writeFiles((await tasks.show({ id: "edited" })).checkout as string, { "mine.x": "" });
  rmSync(join(outside, "hold"));
  await expect
    .poll(async () => (await rig.polpo.missions.show({ id: "m" })).status, { interval: 200 })
    .toBe("completed");

  expect(runs()).toEqual(["a.x b.x cancelled.x edited.x", "a.x b.x", "a.x b.x edited.x mine.x"]);
  expect(rig.landed()).toEqual(["a", "b", "edited"]);
  for (const { taskId: id, commit = "" } of dataOf(rig.polpo.events, "merge:landed")) {
    const { title } = await tasks.show({ id });
    const files = rig.git("show", "--format=", "--name-only", commit);
    expect([files, existsSync(rig.checkouts.dirOf(id))]).toEqual([
      title === "edited" ? "edited.x\nmine.x" : `${title}.x`,
      false,
    ]);
  }
});
