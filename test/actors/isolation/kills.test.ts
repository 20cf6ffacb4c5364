import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { identify, isAlive } from "../../../src/lib/processes/identity.js";
import { cli, startCli } from "../../support/cli.js";
import { writeFiles } from "../../support/git.js";
import { requestsTo } from "../../support/scripts.js";
import { tempDir } from "../../support/temp.js";
import { BRANCH, checked, queueTogether, repositoryRig } from "./rig.js";

const realGit = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();

/** Runs a supervisor whose `git` kills it, right after the first command that leaves the shell `condition` true. */
async function superviseUntil(cwd: string, condition: string) {
  const bin = tempDir();
  const test = `env -i PATH='${process.env.PATH}' sh ${bin}/condition "$@" </dev/null >/dev/null 2>&1`;
  writeFiles(bin, {
    condition: `cd ${cwd} && ${condition}`,
    git: `#!/bin/sh\n${realGit} "$@"; code=$?\nif ${test} && rm ${bin}/condition; then kill -9 $(cat ${bin}/pid); fi\nexit $code\n`,
  });
  chmodSync(join(bin, "git"), 0o755);
  const { child, exited } = startCli(["run"], { cwd, env: { PATH: `${bin}:${process.env.PATH}` } });
  writeFiles(bin, { pid: `${child.pid}` });
  expect(await exited).toMatchObject({ signal: "SIGKILL" });
}

test("killed between commit, merge, landing and clean-up, the work stays reachable and lands once", async () => {
  const rig = await repositoryRig(() => "echo work > a.txt");
  await rig.polpo.missions.execute({ definition: { name: "m", tasks: [checked("a", "test -s a.txt")] } });
  const { id } = await rig.polpo.tasks.show({ id: "a" });
  // The work is committed, it is merged, the branch has moved, the checkout is gone.
  const moments = [
    ["git log --all --format=%H -- a.txt | grep .", []],
    ["git cat-file --batch-all-objects --batch | grep -a '^Polpo-Task: '", []],
    [`git cat-file -e ${BRANCH}:a.txt`, ["a"]],
    [`test ! -e ${rig.checkouts.dirOf(id)}`, ["a"]],
  ] as const;

  for (const [condition, landed] of moments) {
    await superviseUntil(rig.dir, condition);
    expect(await rig.polpo.tasks.show({ id })).toMatchObject({ status: "review" });
    expect(rig.landed()).toEqual(landed);
    rig.git("gc", "--quiet", "--prune=now");
    expect(rig.git("log", "--all", "--format=%H", "--", "a.txt")).not.toBe("");
  }
  await expect(rig.polpo.tasks.cancel({ id })).rejects.toThrow("is landing");

  expect((await cli(["run"], { cwd: rig.dir })).code).toBe(0);
  expect(await rig.polpo.tasks.show({ id })).toMatchObject({ status: "done", commit: rig.git("rev-parse", BRANCH) });
  expect([rig.landed(), rig.onBranch("a.txt"), existsSync(rig.checkouts.dirOf(id))]).toEqual([["a"], "work", false]);
  expect(await rig.polpo.events.list({ types: ["merge:landed"] })).toHaveLength(1);
  expect(requestsTo(rig.server, "coder")).toHaveLength(2);
});

test("a batch that is killed before or after the branch moves lands whole, and once", async () => {
  const rig = await repositoryRig(({ title }) => `touch ${title}`);
  await queueTogether(rig, checked("a"), checked("b"));

  await superviseUntil(rig.dir, "git for-each-ref refs/polpo | grep /batch$");
  expect(rig.landed()).toEqual([]);
  await superviseUntil(rig.dir, `git cat-file -e ${BRANCH}:a`);
  expect(rig.landed()).toEqual(["a", "b"]);
  await expect(rig.polpo.tasks.cancel({ id: "b" })).rejects.toThrow("is landing");

  expect((await cli(["run"], { cwd: rig.dir })).code).toBe(0);
  const commits = await Promise.all(["b", "a"].map(async (id) => (await rig.polpo.tasks.show({ id })).commit));
  expect(commits.join("\n")).toBe(rig.git("rev-list", `${rig.base}..${BRANCH}`));
  expect(await rig.checkouts.kept()).toEqual([]);
});

test("the checkout of a batch that was killed goes when its leader is cancelled", async () => {
  const outside = tempDir();
  const command = `if [ -e a -a -e b ]; then touch ${outside}/held; while :; do sleep 0.05; done; fi`;
  const rig = await repositoryRig(({ title }) => `touch ${title}`, { settings: { sandbox: false } });
  await queueTogether(rig, checked("a", command), checked("b"));
  const { child, exited } = startCli(["run"], { cwd: rig.dir });
  await expect.poll(() => existsSync(join(outside, "held"))).toBe(true);
  child.kill("SIGKILL");
  await exited;
  expect(await rig.checkouts.kept()).toHaveLength(3);

  await rig.polpo.tasks.cancel({ id: "a" });
  await expect.poll(() => rig.checkouts.kept()).toHaveLength(2);
});

test("a setup that a killed supervisor left is ended before the checkout is prepared again", async () => {
  const outside = tempDir({ hold: "" });
  const [pidFile, hold] = [join(outside, "pid"), join(outside, "hold")];
  const first = `echo $$ > ${pidFile}.draft; mv ${pidFile}.draft ${pidFile}; while [ -e ${hold} ]; do sleep 0.05; done`;
  const again = `! ps -o stat= -p $(cat ${pidFile}) | grep -v Z`;
  const rig = await repositoryRig(() => "touch a.txt", {
    // A sandbox would end with the supervisor.
    settings: { sandbox: false, setup: `if [ -e ${pidFile} ]; then ${again}; else ${first}; fi` },
  });
  await rig.polpo.missions.execute({ definition: { name: "m", tasks: [checked("a")] } });
  const { child, exited } = startCli(["run"], { cwd: rig.dir });
  await expect.poll(() => existsSync(pidFile)).toBe(true);
  const setup = identify(Number(readFileSync(pidFile, "utf8")));
  child.kill("SIGKILL");
  await exited;
  expect(setup && isAlive(setup)).toBe(true);

  expect((await cli(["run"], { cwd: rig.dir })).code).toBe(0);
  expect([setup && isAlive(setup), rig.landed()]).toEqual([false, ["a"]]);
});

test("files that a kill left aside return to the checkout of a task that waits for a person", async () => {
  const rig = await repositoryRig(() => "echo work > a.txt");
  const tasks = [{ ...checked("a", "test -s a.txt"), requireApproval: true }];
  await rig.polpo.missions.execute({ definition: { name: "m", tasks } });
  await cli(["run"], { cwd: rig.dir });
  const { id, status } = await rig.polpo.tasks.show({ id: "a" });
  expect(status).toBe("awaiting_approval");
  const dir = rig.checkouts.dirOf(id);
  writeFiles(join(dirname(dir), `${id}.aside`), { "notes.log": "the agent's" });

  await cli(["run"], { cwd: rig.dir });
  expect([readFileSync(join(dir, "notes.log"), "utf8"), rig.checkouts.withFilesAside()]).toEqual(["the agent's", []]);
});
