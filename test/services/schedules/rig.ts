import { expect, vi } from "vitest";
import { systemClock } from "../../../src/domain/ports/clock.js";
import { type ProjectOptions, scriptedProject } from "../../support/project.js";
import { fileTask, writesItsFile } from "../../support/scripts.js";

export const until = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

export const nightly = (schedule: unknown = { cron: "0 2 * * *", timezone: "UTC" }, task = {}) => ({
  name: "nightly",
  schedule: schedule as string,
  tasks: [fileTask("report", task)],
});

/** A project on a clock that stands still until the test sets it. Ticks come quickly, in real time. */
export async function clockedProject(start: string, options: ProjectOptions = {}) {
  let now = Date.parse(start);
  const project = await scriptedProject(writesItsFile, { ...options, settings: { tickInterval: 20 } });
  const clock = { ...systemClock, now: () => now };
  const polpo = await project.open({ clock });
  const ticks = (count: number) =>
    new Promise<void>((resolve) => {
      let left = count;
      const off = polpo.on("orchestrator:tick", () => {
        if (--left > 0) return;
        off();
        resolve();
      });
    });
  const set = (time: string) => {
    now = Date.parse(time);
  };
  return {
    ...project,
    polpo,
    clock,
    set,
    schedule: () => polpo.schedules.show({ id: "nightly" }),
    statuses: async () => (await polpo.missions.list()).map(({ status }) => status),
    /** Sets the clock, with a supervisor up, and resolves once it has dealt with what is due. */
    async reach(time: string) {
      set(time);
      await polpo.start();
      await ticks(3);
      // Ticks go on while a slow duty, such as ending a runner, holds up the round.
      const due = async () =>
        (await polpo.schedules.list()).filter(({ nextRunAt }) => nextRunAt && Date.parse(nextRunAt) <= now);
      await expect.poll(due).toEqual([]);
    },
    async idle() {
      await until(async () => {
        if ((await polpo.status.show()).canMove) throw new Error("still at work");
      });
    },
  };
}
