import { existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../../support/git.js";
import { tempDir } from "../../support/temp.js";
import { tick } from "../../workspace/checkouts/fixture.js";
import { checked, repositoryRig } from "./rig.js";

test("an agent is told of node_modules, and a person's edit is checked and lands on one approval", async () => {
  const rig = await repositoryRig(({ round }) =>
    round === 0 ? "mkdir node_modules; echo x | tee node_modules/x > a.txt" : "echo node_modules >> .gitignore",
  );
  await rig.begin(checked("a", "cat a.txt > report.txt", { requireApproval: true }));
  const { id, checkout = "" } = await rig.reaches("a", "awaiting_approval");
  expect(rig.told("a")).toEqual([expect.stringContaining("node_modules/ holds installed packages")]);
  tick();
  writeFiles(checkout, { "a.txt": "by hand" });
  await rig.polpo.approvals.approve({ id });
  await rig.reaches("a", "done");
  expect(rig.git("ls-tree", "--name-only", "polpo/m")).toBe(".gitignore\na.txt");
  expect(rig.onBranch("a.txt")).toBe("by hand");
  expect(await rig.polpo.state.clean({ olderThan: "0" })).toMatchObject({ refs: { count: 0, unlanded: 0 } });
});

test("a task whose checkout is deleted under it starts afresh, with no retry to spend", async () => {
  let starts = 0;
  const rig = await repositoryRig(async () => {
    if (++starts > 1) return "echo x > a.txt";
    rmSync(dirname(rig.checkouts.dirOf("any")), { recursive: true });
    return undefined;
  });
  await rig.run(checked("a"));
  expect([rig.onBranch("a.txt"), rig.told("a"), starts]).toEqual(["x", [], 2]);
});

test("what a person edits in a task that they paused during its review's setup is saved", async () => {
  const gate = tempDir();
  const setup = `if test -f package.json && mkdir '${gate}/installing'; then sleep 300; fi`;
  const rig = await repositoryRig(() => "echo {} > package.json; echo x > a.txt", {
    settings: { setup, sandbox: { writable: [gate] } },
  });
  await rig.begin(checked("a"));
  await expect.poll(() => existsSync(join(gate, "installing"))).toBe(true);
  const { id } = await rig.polpo.tasks.pause({ id: "a" });
  await rig.polpo.stop();
  tick();
  writeFiles(rig.checkouts.dirOf(id), { "a.txt": "by hand" });
  const warnings: string[] = [];
  rig.polpo.on("log", ({ message }) => warnings.push(message));
  await rig.polpo.tasks.resume({ id });
  await rig.polpo.start();
  await rig.reaches("a", "done");
  const saved = /They are in (.+)\.$/m.exec(warnings.join("\n"))?.[1] ?? "";
  expect(readFileSync(join(saved, "a.txt"), "utf8")).toBe("by hand");
});
