import { and } from "xstate";
import { atRest, taskId, taskSetup } from "./setup.js";

export const execution = taskSetup.createStateConfig({
  description: "An agent works on the task, in a runner process of its own.",
  initial: "starting",
  states: {
    starting: {
      description: "Attaches to the task's run, or launches a runner for it.",
      entry: "planRun",
      invoke: {
        src: "startRun",
        input: taskId,
        onDone: [
          { guard: "launched", target: "working", actions: "recordLaunch" },
          { guard: "launchRefused", target: "stopping", actions: "recordLaunch" },
          { target: "reaping", actions: "recordLaunch" },
        ],
      },
    },
    working: {
      description: "The runner is at work, or waits for its provider.",
      entry: atRest("execution"),
      on: {
        RUN_ENDED: [
          { guard: "runPaused", target: "paused", actions: "recordResult" },
          { guard: "runFailed", target: "setback", actions: "recordResult" },
          { guard: "isPresentRun", target: "listening", actions: "recordResult" },
        ],
        RUN_LOST: { guard: "isPresentRun", target: "reaping" },
        RUN_OVERDUE: { guard: "isPresentRun", target: "stopping", actions: "recordOverdue" },
        REMARK: { guard: "remarkMayAsk", target: "#task.clarification", actions: "hearRemark" },
      },
    },
    listening: {
      description: "Reads the agent's last word: a question, or a report of finished work.",
      always: [
        { guard: "askedPermission", target: "#task.awaiting_approval", actions: "askToAnswer" },
        { guard: "finishedWithUnreadMail", target: "starting" },
        { guard: "answerIsOnItsWay", target: "starting", actions: "redirectAnswer" },
        { guard: and(["mayHaveAsked", "roundsRemain"]), target: "#task.clarification" },
        { guard: "askedThroughTool", target: "starting", actions: "declineQuestion" },
        { target: "#task.review" },
      ],
    },
    paused: {
      description: "The runner was stopped, or met a cap. The conversation goes on when a supervisor resumes it.",
      entry: atRest("execution"),
      on: { RESUME: "starting", OVER_BUDGET: { target: "#task.awaiting_approval", actions: "askToRaiseCap" } },
    },
    returning: {
      description: "It was held after its agent had stopped. Goes on with the step that was held.",
      entry: atRest("execution"),
      on: {
        RESUME: [
          { guard: "heldAtQuestion", target: "listening", actions: "forgetWhereHeld" },
          { target: "#task.review.queued" },
        ],
      },
    },
    reaping: {
      description: "The runner died. Ends what it left running.",
      invoke: { src: "stopRun", input: taskId, onDone: { target: "crashed", actions: "recordCrash" } },
    },
    crashed: {
      description: "A crash costs no retry, unless crashes keep coming without progress.",
      always: [
        { guard: "keepsCrashing", target: "setback" },
        { guard: "wouldRepeatSideEffects", target: "#task.pending" },
        { target: "starting" },
      ],
    },
    stopping: {
      description: "The run is overdue or ruled out. Ends it.",
      invoke: { src: "stopRun", input: taskId, onDone: { target: "setback", actions: "recordStop" } },
    },
    setback: {
      description: "The run failed.",
      entry: atRest("execution"),
      on: {
        RETRY_OR_FIX: [
          { guard: "retriesRemain", target: "#task.pending", actions: "beginRetry" },
          { guard: "escalationRemains", target: "#task.pending.escalating", actions: "giveUp" },
          { target: "#task.failed", actions: "giveUp" },
        ],
      },
    },
  },
});
