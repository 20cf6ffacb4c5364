import { expect, test, vi } from "vitest";
import { dataOf } from "../../support/scripts.js";
import { BRANCH, checked, queueTogether, repositoryRig } from "./rig.js";

/** The next `left` merges to land each fail so many `times`. */
const faults = vi.hoisted(() => ({ left: 0, times: 0, due: new Map<string, number>() }));
vi.mock("../../../src/workspace/checkouts/landing.js", async (original) => {
  const real = await original<typeof import("../../../src/workspace/checkouts/landing.js")>();
  const landOn: typeof real.landOn = (target, merge) => {
    const due = faults.due.get(merge.commit) ?? (faults.left-- > 0 ? faults.times : 0);
    faults.due.set(merge.commit, due - 1);
    return due > 0 ? Promise.reject(new Error("git update-ref failed")) : real.landOn(target, merge);
  };
  return { ...real, landOn };
});

test("members whose landing fails once are done with their batch", async () => {
  const rig = await repositoryRig(({ title }) => `touch ${title}`);
  const titles = ["a", "b", "c"];
  await queueTogether(rig, ...titles.map((title) => checked(title)));
  Object.assign(faults, { left: 2, times: 1, due: new Map() });
  await rig.polpo.start();
  const statuses = () => Promise.all(titles.map(async (id) => (await rig.polpo.tasks.show({ id })).status));
  await expect.poll(statuses).toEqual(["done", "done", "done"]);
  expect([rig.landed(), faults.left < 0]).toEqual([titles, true]);
});

test("members whose landing kept failing while their batch landed are done after a retry, and only new work lands again", async () => {
  const rig = await repositoryRig(({ title, round }) => `touch ${title}${round}`);
  const titles = ["a", "b", "c", "d"];
  await queueTogether(rig, ...titles.map((title) => checked(title)));
  Object.assign(faults, { left: 3, times: 2, due: new Map() });
  await rig.polpo.start();
  const show = () => Promise.all(titles.map((id) => rig.polpo.tasks.show({ id })));
  const statuses = async () => (await show()).map(({ status }) => status).sort();
  await expect.poll(statuses).toEqual(["done", "failed", "failed", "failed"]);
  expect(rig.landed()).toEqual(titles);

  // The user then deletes all of it, so that to merge any work again would show.
  const deleted = rig.git("commit-tree", "-p", BRANCH, "-m", "deleted", `${rig.base}^{tree}`);
  rig.git("update-ref", `refs/heads/${BRANCH}`, deleted);
  const [told = "", ...others] = (await show()).flatMap(({ status, title }) => (status === "failed" ? title : []));
  await rig.polpo.stop();
  for (const id of others) await rig.polpo.tasks.retry({ id });
  await rig.polpo.start();
  for (const id of others) await rig.reaches(id, "done");
  expect(rig.git("rev-parse", BRANCH)).toBe(deleted);
  const files = dataOf(rig.polpo.events, "merge:landed").map(({ commit = "" }) =>
    rig.git("show", "--format=", "--name-only", commit),
  );
  expect(files.sort()).toEqual(titles.flatMap((title) => (title === told ? [] : `${title}0`)));

  rig.polpo.on("approval:requested", ({ taskId: id }) => rig.polpo.approvals.approve({ id }));
  await rig.polpo.tasks.retry({ id: told, text: "Add another." });
  await rig.reaches(told, "done");
  expect(rig.git("ls-tree", "--name-only", BRANCH)).toContain(`${told}1`);
  expect(await rig.checkouts.kept()).toEqual([]);
});
