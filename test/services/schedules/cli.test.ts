import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { systemClock } from "../../../src/domain/ports/clock.js";
import { cli, cliJson, startCli } from "../../support/cli.js";
import { scriptedProject } from "../../support/project.js";
import { gate, writesItsFile } from "../../support/scripts.js";
import { nightly, until } from "./rig.js";

/** Half a year away, so that the schedule never falls due while a test runs. */
const MONTH = ((new Date().getUTCMonth() + 6) % 12) + 1;
const YEARLY = { cron: `0 2 1 ${MONTH} *`, timezone: "UTC" };

/** A project with a yearly schedule whose time passed while no supervisor was up. */
async function overdueProject(script: Parameters<typeof scriptedProject>[0]) {
  const project = await scriptedProject(script, { files: { "m.json": JSON.stringify(nightly(YEARLY)) } });
  const past = await project.open({ clock: { ...systemClock, now: () => Date.parse("2020-06-01T00:00Z") } });
  await past.schedules.create({ definition: nightly(YEARLY) });
  return project;
}

test("run does what is due, and after that only says when the next run is", async () => {
  const { dir: cwd, server } = await overdueProject(writesItsFile);
  const due = await cliJson(["run", "m.json"], { cwd });
  expect(due).toMatchObject({ code: 0, json: { status: "completed", schedule: { runs: 1 } } });

  const { code, stdout, stderr } = await cli(["run", "m.json"], { cwd });
  expect(code).toBe(0);
  expect(stdout + stderr).toMatch(
    new RegExp(String.raw`Next run of "nightly": \d{4}-0?${MONTH}-01 02:00 \(UTC\)\.\nA supervisor must be up.*--stay`),
  );
  expect((await cli(["status"], { cwd })).stdout).toContain('Next run of "nightly"');
  expect((await cli(["schedule", "list"], { cwd })).stdout).toMatch(
    new RegExp(String.raw`nightly +0 2 1 ${MONTH} \* +UTC .*02:00 .*completed`),
  );
  expect(server.requests).toHaveLength(2);
});

test("schedule create takes the time from its flags, and stores the host's zone", async () => {
  const { dir: cwd } = await scriptedProject(writesItsFile);
  writeFileSync(join(cwd, "m.yaml"), "name: nightly\ntasks: [{ title: report }]\n");
  const bare = await cli(["schedule", "create", "m.yaml"], { cwd });
  expect(bare).toMatchObject({ code: 2, stderr: expect.stringContaining("--cron") });
  const flags = ["--cron", "30 2 * * *", "--until", "2099-01-31"];
  await cli(["schedule", "create", "m.yaml", ...flags], { cwd, env: { TZ: "Asia/Tokyo" } });
  expect((await cliJson(["schedule", "show", "nightly"], { cwd, env: { TZ: "UTC" } })).json).toMatchObject({
    timezone: "Asia/Tokyo",
    endDate: "2099-01-31T14:59:59.000Z",
    nextRunAt: expect.stringContaining("T17:30"),
  });
  expect((await cli(["mission", "abort", "nightly"], { cwd })).stdout).toContain('The schedule "nightly" has ended.');
});

test("kill -9 during a scheduled run neither doubles nor loses it, and --stay outlasts the work", async () => {
  const reply = gate();
  const project = await overdueProject((request) => reply.opened.then(() => writesItsFile(request)));
  const { dir: cwd, server } = project;
  const first = startCli(["run", "--stay"], { cwd });
  await until(() => expect(server.requests).toHaveLength(1));
  first.child.kill("SIGKILL");
  await first.exited;
  reply.open();

  const second = startCli(["run", "--stay"], { cwd });
  await until(() => expect(second.stdout() + second.stderr()).toContain("report: done"));
  const polpo = await project.open();
  await until(async () => expect(await polpo.schedules.list()).toMatchObject([{ lastRun: { status: "completed" } }]));
  expect(await polpo.events.list({ types: ["schedule:triggered"] })).toHaveLength(1);
  expect(server.requests).toHaveLength(2);

  const { missionId: id } = await polpo.schedules.trigger({ id: "nightly" });
  await until(async () => expect((await polpo.missions.show({ id })).status).toBe("completed"));
  second.child.kill("SIGTERM");
  expect((await second.exited).code).toBe(143);
});
