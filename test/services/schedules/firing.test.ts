import { expect, test } from "vitest";
import { dataOf } from "../../support/scripts.js";
import { clockedProject, nightly, until } from "./rig.js";

test("each time starts a mission of its own, up to the end date, and waiting calls no model", async () => {
  const { polpo, server, reach, idle, schedule, statuses } = await clockedProject("2027-01-01T03:00Z");
  const definition = nightly({ cron: "0 2 * * *", timezone: "UTC", endDate: "2027-01-03" });
  const first = await polpo.missions.execute({ definition });
  expect([first.status, first.startedAt, first.endedAt]).toEqual(["scheduled", undefined, undefined]);
  await reach("2027-01-02T01:59:59Z");
  expect((await polpo.status.show()).nextSchedule?.nextRunAt).toBe("2027-01-02T02:00:00.000Z");
  expect(server.requests).toEqual([]);

  await reach("2027-01-02T02:00Z");
  await idle();
  expect(await statuses()).toEqual(["completed", "scheduled"]);
  expect(await schedule()).toMatchObject({ runs: 1, lastRun: { missionId: first.id, status: "completed" } });
  await reach("2027-01-03T02:00Z");
  await idle();
  expect(await statuses()).toEqual(["completed", "completed"]);
  expect(await schedule()).toMatchObject({ status: "ended", runs: 2 });
  const types = polpo.events.map(({ type }) => type).filter((type) => type.startsWith("schedule:"));
  expect(types).toEqual(["schedule:created", "schedule:triggered", "schedule:triggered", "schedule:completed"]);
});

test("while a run waits for a person, due times are skipped on record, and no model is called", async () => {
  const { polpo, server, reach, idle, schedule, statuses } = await clockedProject("2027-01-01T00:00Z");
  const { id } = await polpo.missions.execute({ definition: nightly(undefined, { requireApproval: true }) });
  await reach("2027-01-01T02:00Z");
  await idle();
  const calls = server.requests.length;
  await reach("2027-01-02T02:00Z");
  expect(await schedule()).toMatchObject({
    runs: 1,
    skips: 1,
    lastSkip: { reason: "overlap", dueAt: "2027-01-02T02:00:00.000Z", message: expect.stringContaining(id) },
    nextRunAt: "2027-01-03T02:00:00.000Z",
  });
  expect(await statuses()).toEqual(["active", "scheduled"]);
  expect(server.requests).toHaveLength(calls);
  await expect(polpo.schedules.trigger({ id: "nightly" })).rejects.toMatchObject({ code: "conflict" });
});

test.each([
  [{}, { runs: 1, skips: 0, nextRunAt: "2027-01-06T02:00:00.000Z" }],
  [{ missed: "skip" }, { runs: 0, lastSkip: { reason: "missed" }, nextRunAt: "2027-01-06T02:00:00.000Z" }],
  [{ endDate: "2027-01-03" }, { runs: 0, skips: 1, status: "ended" }],
])("after days without a supervisor, %j gives %j", async (more, expected) => {
  const { polpo, reach, schedule } = await clockedProject("2027-01-01T00:00Z");
  await polpo.schedules.create({ definition: nightly({ cron: "0 2 * * *", timezone: "UTC", ...more }) });
  await reach("2027-01-05T02:00:10Z");
  expect(await schedule()).toMatchObject(expected);
});

test("a supervisor that slept skips what it missed, but not the time that it wakes for", async () => {
  const { polpo, reach, schedule } = await clockedProject("2027-01-01T00:00Z");
  await polpo.schedules.create({ definition: nightly({ cron: "0 2 * * *", timezone: "UTC", missed: "skip" }) });
  await polpo.start();
  await reach("2027-01-01T09:00Z");
  expect(await schedule()).toMatchObject({ runs: 0, skips: 1 });
  await reach("2027-01-04T02:00:04Z");
  expect(dataOf(polpo.events, "schedule:triggered")).toMatchObject([{ dueAt: "2027-01-04T02:00:00.000Z" }]);
});

test.each([
  ["30 1 * * *", "2027-03-14"],
  ["30 2 * * *", "2027-03-14"],
  ["30 1 * * *", "2027-11-07"],
  ["30 2 * * *", "2027-11-07"],
])("%s runs once on %s, when New York's clocks change, through restarts", async (cron, day) => {
  const { polpo, reach, idle, schedule } = await clockedProject(`${day}T05:00Z`);
  await polpo.schedules.create({ definition: nightly({ cron, timezone: "America/New_York" }) });
  for (const time of ["05:30", "06:10", "06:30", "07:00", "07:30", "08:30"]) {
    await reach(`${day}T${time}Z`);
    await idle();
    await polpo.stop();
  }
  expect(await schedule()).toMatchObject({ runs: 1, skips: 0 });
});

test("a clock that is set back does not repeat a run", async () => {
  const { polpo, reach, idle, schedule } = await clockedProject("2027-01-01T00:00Z");
  await polpo.schedules.create({ definition: nightly() });
  for (const time of ["02:00", "01:50", "02:00"]) await reach(`2027-01-01T${time}Z`).then(idle);
  expect(await schedule()).toMatchObject({ runs: 1, skips: 0 });
});

test("a run whose agent is gone is reported once, and starts when the agent is back", async () => {
  const agents = [{ name: "dev" }, { name: "ops" }];
  const { polpo, open, config, clock, set, reach, schedule } = await clockedProject("2027-01-01T00:00Z", { agents });
  await polpo.schedules.create({ definition: nightly("2027-01-01T02:00Z", { assignTo: "ops" }) });
  set("2027-01-01T02:00Z");
  const lacking = await open({ clock, config: { ...config, agents: config.agents.slice(0, 1) } });
  await lacking.start();
  await expect.poll(schedule).toHaveProperty("problem");
  await until(() => expect(dataOf(lacking.events, "orchestrator:tick").length).toBeGreaterThan(3));
  expect(await schedule()).toMatchObject({ runs: 0, problem: expect.stringContaining('no agent "ops"') });
  expect(dataOf(lacking.events, "log")).toMatchObject([{ level: "error" }]);
  expect((await lacking.status.show()).canMove).toBe(false);
  await lacking.stop();

  await reach("2027-01-01T09:00Z");
  expect(await schedule()).toMatchObject({ runs: 1, status: "ended" });
  expect(await schedule()).not.toHaveProperty("problem");
});

test("missions.run resolves with the report of the next run", async () => {
  const { polpo, set, schedule } = await clockedProject("2027-01-01T00:00Z");
  const report = polpo.missions.run(nightly());
  const { nextMissionId } = await until(schedule);
  set("2027-01-01T02:00Z");
  expect(await report).toMatchObject({ missionId: nextMissionId, status: "completed", allPassed: true });
});
