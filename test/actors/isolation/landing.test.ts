import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { writeFiles } from "../../support/git.js";
import { dataOf, gate } from "../../support/scripts.js";
import { sized } from "../../support/size.js";
import { tempDir } from "../../support/temp.js";
import { type Agent, BRANCH, checked, meeting, repositoryRig } from "./rig.js";

/** Both start from one commit, and "late" does its first round only once "early" has landed. */
async function race(agent: Agent, files: Record<string, string>, settings = {}) {
  const [meet, landed] = [meeting(2), gate()];
  const rig = await repositoryRig(
    async (turn) => {
      if (turn.round === 0) await meet();
      if (turn.title === "late") await landed.opened;
      return agent(turn);
    },
    { files, settings },
  );
  rig.polpo.on("merge:landed", landed.open);
  return rig;
}

test("a task starts with the changes of both its dependencies, and each lands as one commit", async () => {
  const rig = await repositoryRig(({ title }) =>
    title === "c" ? "cat a.txt b.txt > c.txt" : `echo ${title} > ${title}.txt`,
  );
  const report = await rig.run(checked("a"), checked("b"), checked("c", "test -s c.txt", { dependsOn: ["a", "b"] }));

  expect(report).toMatchObject({ status: "completed", branch: BRANCH, base: rig.base, kept: [] });
  expect(rig.onBranch("c.txt")).toBe("a\nb");
  expect(rig.landed().sort()).toEqual(["a", "b", "c"]);
  expect([rig.git("rev-parse", "main"), rig.git("status", "--porcelain")]).toEqual([rig.base, ""]);
  expect(rig.server.requests[0]?.first).toContain("You need not commit");
});

test("of two tasks that edit one line, the later resolves the conflict, and markers do not land", async () => {
  const phases: unknown[] = [];
  const rig = await race(
    async ({ title, round }) => {
      if (round === 0) return `echo ${title} > line.txt`;
      phases.push((await rig.polpo.tasks.show({ id: title })).phase);
      return round === 1
        ? undefined
        : "grep -v '^[<=>|]' line.txt | grep -v start | sort | xargs > both; mv both line.txt";
    },
    { "line.txt": "start\n" },
  );
  const report = await rig.run(checked("early"), checked("late"));

  expect(report.tasks).toMatchObject([{ status: "done" }, { status: "done", fixAttempts: 1 }]);
  expect([rig.onBranch("line.txt"), rig.landed()]).toEqual(["early late", ["early", "late"]]);
  expect(rig.told("late")).toEqual([expect.stringContaining("line.txt"), expect.stringContaining("markers remain")]);
  expect(phases).toEqual(["fix", "fix"]);
  expect(dataOf(rig.polpo.events, "task:fix")).toMatchObject([{ attempt: 1 }, { attempt: 2 }]);
  expect(dataOf(rig.polpo.events, "merge:conflict")).toMatchObject([{ branch: BRANCH, files: ["line.txt"] }]);
});

test("a resolution that keeps only the task's own side is flagged, with what it drops", async () => {
  const rig = await race(({ title }) => `echo ${title} > line.txt`, { "line.txt": "start\n" });
  await rig.begin(checked("early"), checked("late"));

  expect((await rig.reaches("late", "awaiting_approval")).flags).toMatchObject([
    { kind: "work_dropped", path: "line.txt", diff: expect.stringContaining("-early\n+late") },
  ]);
  expect(rig.onBranch("line.txt")).toBe("early");
});

test("work that passes only with an ignored file goes back, and finds the file still there", async () => {
  const rig = await repositoryRig(
    ({ round }) => (round === 0 ? "mkdir build; echo code > build/x; echo > a.txt" : "echo .polpo/ > .gitignore"),
    { files: { ".gitignore": ".polpo/\nbuild/\n" } },
  );
  const report = await rig.run(checked("a", "test -d build"));

  expect(report.tasks).toMatchObject([{ status: "done", fixAttempts: 1 }]);
  expect(rig.told("a")).toEqual([expect.stringMatching(/what will land.*build\/x/s)]);
  expect(rig.onBranch("build/x")).toBe("code");
});

test("a task that adds nothing to the tip reuses the pass of its check there, and so does the mission's end", async () => {
  const outside = tempDir();
  const rig = await race(
    ({ title }) => (title === "early" ? "touch a" : undefined),
    {},
    { sandbox: { writable: [outside] } },
  );
  const command = `if [ -e a ]; then echo run >> ${outside}/runs; fi`;
  const report = await rig.run(checked("early", command), checked("late", command, { readOnly: true }));

  expect([report.status, readFileSync(`${outside}/runs`, "utf8")]).toEqual(["completed", "run\n"]);
});

const clashing = { early: "ln -s old.txt link", late: "mv old.txt new.txt" };

test.each([
  { whose: "its own check", early: clashing.late, late: clashing.early, checks: ["true", "cat link"] },
  { whose: "the check of a task with side effects", ...clashing, checks: ["cat link", "true"], sideEffects: true },
  { whose: "a check ahead of a deployment", ...clashing, checks: ["cat link", "true"], deploys: true },
  { whose: "the check of a task outside missions", ...clashing, checks: ["cat link", "true"], isLoose: true },
])("a clean merge that breaks $whose gets a fix round on the merged tree", async (row) => {
  const { early, late, checks, sideEffects, isLoose, deploys } = row;
  const rig = await race(({ title, round }) => (round > 0 ? "ln -sf new.txt link" : { early, late }[title]), {
    "old.txt": "text\n",
  });
  const tasks = [checked("early", checks[0], { sideEffects }), checked("late", checks[1])];
  if (deploys) tasks.push(checked("deploy", "true", { sideEffects: true, dependsOn: ["early", "late"] }));
  if (isLoose) for (const task of tasks) await rig.polpo.tasks.add(task);
  await (isLoose ? rig.polpo.start() : rig.begin(...tasks));

  expect(await rig.reaches("late", "done")).toMatchObject({ fixAttempts: 0 });
  expect(rig.told("late")).toEqual([expect.stringContaining("`cat link`")]);
  const branch = isLoose ? "polpo/tasks" : BRANCH;
  const files = ["link", "new.txt"].map((path) => rig.git("show", `${branch}:${path}`));
  expect([files, rig.landed(branch)]).toEqual([
    ["new.txt", "text"],
    ["early", "late"],
  ]);
});

test("a clean merge that breaks the check of an earlier task of its mission is mended at the mission's end", async () => {
  const rig = await race(({ title, round }) => (round > 0 ? "ln -sf new.txt link" : clashing[title as "late"]), {
    "old.txt": "text\n",
  });
  const report = await rig.run(checked("early", "cat link"), checked("late"));

  expect(report.status).toBe("completed");
  expect(rig.told("late")).toEqual([expect.stringContaining("`cat link`")]);
  expect([rig.onBranch("link"), rig.landed()]).toEqual(["new.txt", ["early", "late", "Make cat link pass"]]);
});

test("such a clash keeps a mission that did not complete from being merged", async () => {
  const rig = await race(({ title }) => clashing[title as "late"], { "old.txt": "text\n" });
  await rig.begin(checked("early", "cat link"), checked("late"), checked("never", "true", { dependsOn: ["late"] }));
  await rig.polpo.tasks.cancel({ id: "never" });
  await rig.reaches("late", "done");

  const merge = () => rig.polpo.missions.merge({ id: "m", partial: true });
  await expect(merge()).rejects.toThrow(/`cat link` of a task that is done fails.*git merge polpo\/m/s);
  expect(rig.git("rev-parse", "main")).toBe(rig.base);
  await rig.polpo.tasks.edit({ id: "early", expectations: [{ type: "test", command: "test -L link" }] });
  await rig.reaches("early", "done");
  expect(await merge()).toMatchObject({ outcome: "fast_forward" });
});

test("a failure that the final checks reported is merged only for as long as the branch is as they saw it", async () => {
  const rig = await repositoryRig(({ title }) => `touch ${title}`);
  const { missions } = rig.polpo;
  await rig.polpo.start();
  await missions.execute({
    definition: { name: "m", tasks: [checked("a", "test -e a")], expectations: [{ type: "test", command: "false" }] },
  });
  await rig.reaches("a", "awaiting_approval");
  await rig.polpo.approvals.reject({ id: "a" });
  await expect.poll(async () => (await missions.show({ id: "m" })).status).toBe("failed");
  expect(await missions.merge({ id: "m", partial: true })).toMatchObject({ outcome: "fast_forward" });

  rig.git(
    "update-ref",
    `refs/heads/${BRANCH}`,
    rig.git("commit-tree", "-p", BRANCH, "-m", "Undo", `${rig.base}^{tree}`),
  );
  await expect(missions.merge({ id: "m", partial: true })).rejects.toThrow("`test -e a` of a task that is done fails");
});

test("work lands only once it is approved, and its dependant starts only then", async () => {
  const rig = await repositoryRig(({ title }) => (title === "a" ? "echo a > a.txt" : "cp a.txt b.txt"));
  await rig.begin(checked("a", "true", { requireApproval: true }), checked("b", "true", { dependsOn: ["a"] }));
  await rig.reaches("a", "awaiting_approval");
  expect([rig.landed(), rig.told("b")]).toEqual([[], undefined]);

  await rig.polpo.approvals.approve({ id: "a", by: "ada" });
  await rig.reaches("b", "done");
  expect([rig.landed(), rig.onBranch("b.txt")]).toEqual([["a", "b"], "a"]);
  expect(rig.git("log", "-1", "--format=%b", `${BRANCH}^`)).toContain("Approved by ada");
});

test("the user's uncommitted work and each agent's stash stay where they are", async () => {
  const meet = meeting(2);
  const rig = await repositoryRig(
    async ({ title, round }) => {
      if (round === 0) return `cp notes.txt ${title}.saw; echo ${title} > ${title}.txt; git stash -q`;
      await meet();
      return "git stash pop -q";
    },
    { files: { "notes.txt": "committed\n", "a.txt": "", "b.txt": "" } },
  );
  writeFiles(rig.dir, { "notes.txt": "stashed\n" });
  rig.git("stash");
  writeFiles(rig.dir, { "notes.txt": "dirty\n", "draft.txt": "mine\n" });
  const users = () => [rig.git("status", "--porcelain", "--branch"), rig.git("stash", "list"), rig.read("notes.txt")];
  const before = users();
  const report = await rig.run(checked("a", "test -s a.txt"), checked("b", "test -s b.txt"));

  expect(report.status).toBe("completed");
  expect(users()).toEqual(before);
  for (const { title, commit = "" } of report.tasks) {
    expect(rig.git("show", "--format=", "--name-only", commit)).toBe(`${title}.saw\n${title}.txt`);
    expect([rig.onBranch(`${title}.txt`), rig.onBranch(`${title}.saw`)]).toEqual([title, "committed"]);
  }
  const warnings = dataOf(rig.polpo.events, "log").filter(({ level }) => level !== "info");
  expect(warnings).toMatchObject([{ message: expect.stringMatching(/uncommitted/i) }]);
});

test("of many tasks that end in mixed ways, the landed leave no checkout and the rest keep their work", async () => {
  const ways = ["lands", "lands", "fails", "rejected", "cancelled"];
  const tasks = Array.from({ length: sized(5, 20) }, (_, index) => {
    const way = ways[index % ways.length];
    return checked(`${way}${index}`, `${way !== "fails"}`, {
      requireApproval: way === "rejected" || way === "cancelled",
    });
  });
  const rig = await repositoryRig(({ title }) => `echo work > ${title}.txt`, { settings: { maxFixAttempts: 0 } });
  rig.polpo.on("approval:requested", async ({ taskId: id }) => {
    const { title } = await rig.polpo.tasks.show({ id });
    await (title.startsWith("rejected") ? rig.polpo.approvals.reject({ id }) : rig.polpo.tasks.cancel({ id }));
  });
  const report = await rig.run(...tasks);

  const [landed, unlanded] = [true, false].map((lands) =>
    report.tasks.filter(({ title }) => title.startsWith("lands") === lands),
  );
  expect(rig.landed().sort()).toEqual(landed.map(({ title }) => title).sort());
  expect(landed.filter(({ id }) => existsSync(rig.checkouts.dirOf(id)))).toEqual([]);
  expect(report.kept?.map(({ title }) => title).sort()).toEqual(unlanded.map(({ title }) => title).sort());
  for (const { title, dir, refs } of report.kept ?? []) {
    expect([existsSync(`${dir}/${title}.txt`), rig.git("show", `${refs.at(-1)}:${title}.txt`)]).toEqual([true, "work"]);
  }
});

test("parallel tasks on the same files all land, with every change present and the tests green", async () => {
  const names = [..."abcdefghijkl"].slice(0, sized(4, 12));
  const meet = meeting(names.length);
  const rig = await repositoryRig(
    async ({ title, round }) => {
      if (round > 0) return "grep -v '^[<=>|]' exports.txt > both; mv both exports.txt";
      await meet();
      return [
        `echo ${title} >> exports.txt`,
        `sed 's/^${title}=0/${title}=1/' table.txt > next; mv next table.txt`,
        `echo 'grep -qx ${title} exports.txt && grep -qx ${title}=1 table.txt' > tests/${title}.sh`,
      ].join("; ");
    },
    {
      files: {
        "exports.txt": "start\n",
        "table.txt": names.map((name) => `${name}=0\n\n\n`).join(""),
        "tests/start.sh": "grep -qx start exports.txt\n",
        "check.sh": 'for test in tests/*.sh; do sh "$test" || exit 1; done\n',
      },
      settings: { maxConcurrency: 12 },
    },
  );
  const report = await rig.run(...names.map((name) => checked(name, "sh check.sh")));

  expect(report.tasks).toMatchObject(names.map(() => ({ status: "done", verified: true, fixAttempts: 0 })));
  expect(rig.landed().sort()).toEqual(names);
  expect(rig.onBranch("exports.txt").split("\n").sort()).toEqual([...names, "start"]);
  expect(Math.max(...names.map((name) => rig.told(name)?.length ?? 0))).toBeLessThanOrEqual(2);
  rig.git("merge", "--ff-only", BRANCH);
  expect([spawnSync("sh", ["check.sh"], { cwd: rig.dir }).status, readdirSync(`${rig.dir}/tests`).length]).toEqual([
    0,
    names.length + 1,
  ]);
});
