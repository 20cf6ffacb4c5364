import { assign, emit, setup } from "xstate";
import type { NewEvent } from "../domain/events.js";
import { emptyTally, type MissionContext, type MissionStatus } from "../domain/mission.js";
import { hasEnded, TASK_STATUSES } from "../domain/task.js";

/** Each event tells how the mission's tasks stand. */
export type MissionEvent = { type: "SCHEDULE" | "EXECUTE" | "PROGRESS" | "ABORT" | "RESUME" } & Pick<
  MissionContext,
  "tally" | "waiting"
>;

const execute = { EXECUTE: { target: "active", actions: ["takeStock", "announceStart"] } } as const;
const resume = { RESUME: { target: "active", actions: ["takeStock", "announceResume"] } } as const;

/** One execution of a mission. Its state is the mission's `status`. */
export const missionMachine = setup({
  types: {} as {
    context: MissionContext;
    events: MissionEvent;
    input: Pick<MissionContext, "id" | "name">;
    emitted: NewEvent;
  },
  guards: {
    allDone: ({ context }) => TASK_STATUSES.every((status) => status === "done" || context.tally[status] === 0),
    allEnded: ({ context }) => TASK_STATUSES.every((status) => hasEnded(status) || context.tally[status] === 0),
  },
  actions: {
    takeStock: assign(({ event }) => ({ tally: event.tally, waiting: event.waiting })),
    announceStart: emit(({ context: { id, name, tally } }) => ({
      type: "mission:executed",
      data: { missionId: id, name, tasks: tally.pending },
    })),
    announceResume: emit(({ context: { id, name } }) => ({ type: "mission:resumed", data: { missionId: id, name } })),
    announceEnd: emit(({ context: { id, name } }, { status }: { status: MissionStatus }) => ({
      type: "mission:completed",
      data: { missionId: id, name, status, allPassed: status === "completed" },
    })),
  },
}).createMachine({
  id: "mission",
  description: "One execution of a mission.",
  context: ({ input }) => ({ ...input, tally: emptyTally(), waiting: [] }),
  initial: "draft",
  states: {
    draft: {
      description: "Stored, with no tasks yet.",
      on: { ...execute, SCHEDULE: "scheduled" },
    },
    scheduled: {
      description: "The next run of a schedule, with no tasks yet.",
      on: { ...execute, ABORT: "cancelled" },
    },
    active: {
      description: "Some task has not ended.",
      always: [
        { guard: "allDone", target: "completed" },
        { guard: "allEnded", target: "failed" },
      ],
      on: {
        PROGRESS: { actions: "takeStock" },
        RESUME: { actions: ["takeStock", "announceResume"] },
        ABORT: { target: "cancelled", actions: "takeStock" },
      },
    },
    completed: {
      description: "Every task is done.",
      entry: { type: "announceEnd", params: { status: "completed" } },
      on: resume,
    },
    failed: {
      description: "Every task has ended, and some failed.",
      entry: { type: "announceEnd", params: { status: "failed" } },
      on: resume,
    },
    cancelled: {
      description: "A person aborted it.",
      entry: { type: "announceEnd", params: { status: "cancelled" } },
      on: resume,
    },
  },
});
