import * as z from "zod";
import { canMove } from "../actors/holds.js";
import { scheduleSchema } from "../domain/schedule.js";
import { projectStatusSchema } from "../domain/views.js";
import { defineOperation } from "./define.js";
import { presentRuns, presentTask } from "./present.js";
import { presentSchedule } from "./scheduling.js";

const MAX_UNFINISHED = 200;

export const statusOperations = {
  show: defineOperation({
    summary: "Show the supervisor, the count of tasks by status, the live runs and why unfinished tasks wait",
    effect: "read",
    input: z.strictObject({}),
    output: projectStatusSchema.extend({
      nextSchedule: scheduleSchema.optional().describe("The schedule whose run is due first"),
    }),
    async handle(core) {
      const runs = await presentRuns(core);
      const soonest = core.schedules.soonest();
      const nextSchedule = soonest && (await presentSchedule(core, soonest));
      await core.writer.settled();
      const ended = await core.ports.store.countEnded("tasks");
      const { board, supervisingSince } = core;
      const count = Object.values(board.liveTally).reduce((sum, each) => sum + each, -MAX_UNFINISHED);
      return {
        supervisor: supervisingSince ? { pid: process.pid, since: supervisingSince } : null,
        tasks: { ...board.liveTally, done: ended.done ?? 0, failed: ended.failed ?? 0 },
        runs,
        unfinished: board.mostPressing(MAX_UNFINISHED).map((record) => presentTask(core, record)),
        unlisted: count > 0 ? { count, see: "polpo task list" } : undefined,
        canMove: canMove(core) || core.schedules.hasBacklog(),
        nextSchedule,
        lastEvent: core.ports.store.lastSeq(),
      };
    },
  }),
};
