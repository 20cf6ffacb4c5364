import { type AnyActorRef, type AnyEventObject, assign, raise, sendTo, setup, stopChild } from "xstate";
import { effect } from "./effect.js";
import type { TaskMoved } from "./task/events.js";
import { expectNone, type StatePath, type UnknownTargets, withEvent } from "./wiring.js";

export type SupervisorEvent =
  | { type: "SUPERVISE" | "STAND_DOWN" | "WAKE" }
  /** A runner ended or wrote, or a command arrived. */
  | { type: "HINT" }
  | { type: "CONFIGURE"; tickInterval: number }
  | TaskMoved
  | { type: "TELL"; child: AnyActorRef; event: AnyEventObject }
  | { type: "RELEASE"; child: AnyActorRef }
  | { type: "xstate.error.actor.*" };

type EventOf<Type> = Extract<SupervisorEvent, { type: Type }>;

export type Duty = keyof typeof duties;

const duties = {
  collectResults: effect<void>(),
  assess: effect<void>(),
  retryOrFix: effect<void>(),
  spawnReady: effect<void>(),
  checkHealth: effect<void>(),
  resolveDeadlocks: effect<void>(),
  recoverOrphans: effect<void>(),
  checkDeadlines: effect<void>(),
  evaluateGates: effect<void>(),
  processApprovals: effect<void>(),
};

const supervisorSetup = setup({
  types: {} as {
    context: { tickInterval: number; wokenMeanwhile: boolean };
    events: SupervisorEvent;
    input: { tickInterval: number };
  },
  actors: duties,
  delays: { tickInterval: ({ context }) => context.tickInterval },
  guards: {
    wokenMeanwhile: ({ context }) => context.wokenMeanwhile,
    movedToReview: (_, { status }: TaskMoved) => status === "review",
  },
  actions: {
    wake: raise({ type: "WAKE" }),
    // Unlike `wake`, which only hints, this is what the work relies on.
    tick: raise({ type: "WAKE" }),
    rememberWake: assign({ wokenMeanwhile: true }),
    forgetWake: assign({ wokenMeanwhile: false }),
    relay: sendTo(
      (_, { child }: EventOf<"TELL">) => child,
      (_, { event }) => event,
    ),
    release: stopChild((_, { child }: EventOf<"RELEASE">) => child),
    configure: assign((_, { tickInterval }: EventOf<"CONFIGURE">) => ({ tickInterval })),
    announceTick: () => {},
  },
});

/** A duty reports its own errors and never rejects, so that one cannot hold up the others. */
function duty<Src extends Duty, Next extends string>(src: Src, next: Next, description: string) {
  return { description, invoke: { src, onDone: next } };
}

const chart = {
  id: "supervisor",
  description: "The root actor: it runs its duties on every tick, and at once when woken.",
  context: ({ input }) => ({ tickInterval: input.tickInterval, wokenMeanwhile: false }),
  initial: "standby",
  on: {
    TELL: { actions: withEvent("relay") },
    RELEASE: { actions: withEvent("release") },
    CONFIGURE: { actions: withEvent("configure") },
    // Unhandled, a child's error would stop the supervisor and every other child. Its own observer fails that task.
    "xstate.error.actor.*": { actions: [] },
  },
  states: {
    standby: {
      description: "Carries out commands, and starts nothing.",
      on: { SUPERVISE: "supervising" },
    },
    supervising: {
      description: "Moves the work. Wake-ups are only hints: the tick alone gives the same outcome.",
      type: "parallel",
      on: { HINT: { actions: "wake" }, TASK_MOVED: { actions: "wake" }, STAND_DOWN: "standby" },
      states: {
        clock: {
          description: "Ticks, however often the supervisor is woken in between.",
          initial: "waiting",
          states: {
            waiting: {
              description: "Until the next tick.",
              on: { CONFIGURE: { target: "waiting", reenter: true, actions: withEvent("configure") } },
              after: {
                tickInterval: { target: "waiting", reenter: true, actions: ["announceTick", "tick"] },
              },
            },
          },
        },
        duties: {
          description: "One round of duties at a time.",
          initial: "round",
          states: {
            idle: {
              description: "Nothing to do until a tick or a wake-up.",
              always: { guard: "wokenMeanwhile", target: "round" },
              on: { WAKE: "round" },
            },
            round: {
              description: "Each duty looks at what is stored and does what is due.",
              entry: "forgetWake",
              initial: "collectResults",
              on: { WAKE: { actions: "rememberWake" } },
              onDone: "idle",
              states: {
                collectResults: {
                  ...duty("collectResults", "assess", "Books spend, and hands tasks their runs' results."),
                  // The next duties see to it, so it needs no further round.
                  on: { TASK_MOVED: { guard: withEvent("movedToReview") } },
                },
                assess: duty("assess", "retryOrFix", "Starts the review of finished work."),
                retryOrFix: duty(
                  "retryOrFix",
                  "spawnReady",
                  "Has tasks whose run or checks failed fix, retry or fail.",
                ),
                spawnReady: duty(
                  "spawnReady",
                  "checkHealth",
                  "Gives free slots to the merge queues, then to ready tasks by priority.",
                ),
                checkHealth: duty("checkHealth", "resolveDeadlocks", "Finds dead, silent and overdue runners."),
                resolveDeadlocks: duty(
                  "resolveDeadlocks",
                  "recoverOrphans",
                  "Deals with tasks whose dependency failed.",
                ),
                recoverOrphans: duty("recoverOrphans", "checkDeadlines", "Ends runs and checks that no task owns."),
                checkDeadlines: duty("checkDeadlines", "evaluateGates", "Warns of deadlines, and enforces them."),
                evaluateGates: duty(
                  "evaluateGates",
                  "processApprovals",
                  "Decides quality gates, and concludes missions.",
                ),
                processApprovals: duty(
                  "processApprovals",
                  "over",
                  "Decides what a rule, a timeout or a raised cap settles.",
                ),
                over: { description: "The round is over.", type: "final" },
              },
            },
          },
        },
      },
    },
  },
} as const satisfies Parameters<typeof supervisorSetup.createMachine>[0];

expectNone<UnknownTargets<typeof chart>>();

/** The root actor. Task and mission actors are its children, and hear from it through `TELL`. */
export const supervisorMachine = supervisorSetup.createMachine(chart);

export type SupervisorState = StatePath<typeof chart>;
