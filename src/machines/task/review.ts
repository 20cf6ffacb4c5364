import { atRest, taskId, taskSetup } from "./setup.js";

export const review = taskSetup.createStateConfig({
  description: "The task's checks run, outside the agent.",
  initial: "opening",
  states: {
    opening: {
      description: "A question comes this far only when the question rounds are used up.",
      always: [
        { guard: "plainlyAsked", target: "queued", actions: "leaveUnanswered" },
        { guard: "mayHaveAsked", target: "reading" },
        { target: "queued" },
      ],
    },
    reading: {
      description: "Tells whether an ambiguous last word is a question, to be shown as unanswered.",
      invoke: {
        src: "classify",
        input: taskId,
        onDone: { target: "queued", actions: ["recordClassification", "leaveUnanswered"] },
      },
    },
    queued: {
      description: "Waits for the supervisor to assess it.",
      entry: atRest("review"),
      on: { ASSESS: { target: "assessing", actions: "beginAssessment" } },
    },
    assessing: {
      description: "Takes the next check, or concludes.",
      always: [
        { guard: "checksRemain", target: "checking" },
        { guard: "checksPassed", target: "passed", actions: "concludeAssessment" },
        { target: "setback", actions: "concludeAssessment" },
      ],
    },
    checking: {
      description: "One check runs.",
      invoke: { src: "runCheck", input: taskId, onDone: { target: "assessing", actions: "recordCheck" } },
    },
    passed: {
      description: "Every check passed.",
      always: [
        { guard: "hasMail", target: "#task.execution" },
        { guard: "onlyAskedAndUnchecked", target: "#task.awaiting_approval", actions: "askAboutUnanswered" },
        { guard: "requiresApproval", target: "#task.awaiting_approval", actions: "askToApproveWork" },
        { target: "#task.done" },
      ],
    },
    setback: {
      description: "A check failed: a fix in the same conversation, then a retry in a fresh one.",
      entry: atRest("review"),
      on: {
        RETRY_OR_FIX: [
          { guard: "fixAttemptsRemain", target: "#task.execution", actions: "beginFix" },
          { guard: "retriesRemain", target: "#task.pending", actions: "beginRetry" },
          { target: "#task.failed", actions: "giveUp" },
        ],
      },
    },
  },
});
