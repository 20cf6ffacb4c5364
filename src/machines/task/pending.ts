import { or } from "xstate";
import { atRest, taskId, taskSetup } from "./setup.js";

const askToRaiseCap = { target: "#task.awaiting_approval", actions: "askToRaiseCap" } as const;

export const pending = taskSetup.createStateConfig({
  description: "It has not started, or is to start again. It holds no slot.",
  initial: "waiting",
  states: {
    waiting: {
      description: "Waits for its dependencies, its quality gates and a free slot.",
      entry: atRest("pending"),
      always: [
        { guard: "heldAtRewrite", target: "rewriting", actions: "forgetWhereHeld" },
        { guard: "wouldRepeatSideEffects", target: "#task.awaiting_approval", actions: "askToRunAgain" },
      ],
      on: {
        START: { target: "admitting", actions: "takeLimits" },
        OVER_BUDGET: askToRaiseCap,
        BLOCKED: [
          { guard: "mayBeResolved", target: "resolving", actions: ["announceDeadlock", "beginResolving"] },
          { target: "#task.failed", actions: ["announceDeadlock", "failWithDependency"] },
        ],
      },
    },
    admitting: {
      description: "A slot is free. A gate may still hold it.",
      always: [
        { guard: or(["heldAtQuestion", "heldAtReview", "heldAtLanding"]), target: "#task.execution.returning" },
        { guard: "startGateRemains", target: "#task.awaiting_approval", actions: "askToStart" },
        { target: "#task.execution" },
      ],
    },
    resolving: {
      description: "A dependency failed. The orchestrator's model chooses: go on without it, retry it, or fail.",
      invoke: {
        src: "resolve",
        input: taskId,
        onDone: [
          { guard: "overBudget", ...askToRaiseCap },
          { target: "resolved", actions: "recordResolution" },
        ],
      },
    },
    resolved: {
      description: "The supervisor carries out the choice, if the dependencies still allow it.",
      entry: atRest("pending"),
      on: {
        UNBLOCK: [
          { guard: "resolutionIsStale", target: "waiting", actions: "dropResolution" },
          { guard: "resolutionStands", target: "waiting", actions: "carryOutResolution" },
          { target: "#task.failed", actions: "failWithDependency" },
        ],
      },
    },
    escalating: {
      description: "Its retries ran out. Takes the next step of its chain.",
      entry: "takeEscalationStep",
      always: [
        { guard: "stepIsFallback", target: "waiting", actions: "fallBack" },
        { guard: "stepIsRewrite", target: "rewriting" },
        { target: "#task.awaiting_approval", actions: "askToTakeOver" },
      ],
    },
    rewriting: {
      description: "The orchestrator's model rewrites the description. The checks stay as they are.",
      invoke: {
        src: "rewrite",
        input: taskId,
        onDone: [
          { guard: "overBudget", target: "#task.awaiting_approval", actions: ["holdAtRewrite", "askToRaiseCap"] },
          { guard: "wasRewritten", target: "waiting", actions: "recordRewrite" },
          { guard: "escalationRemains", target: "escalating", actions: "recordRewrite" },
          { target: "#task.failed", actions: "recordRewrite" },
        ],
      },
    },
  },
});
