import { and } from "xstate";
import { taskId, taskSetup } from "./setup.js";

export const clarification = taskSetup.createStateConfig({
  description: "The agent asked something, or may have. If it asked in passing, its runner works on meanwhile.",
  initial: "sorting",
  states: {
    sorting: {
      description: "Only an ambiguous message costs a model call.",
      always: [
        { guard: "plainlyAsked", target: "answering", actions: "openRound" },
        { target: "classifying", actions: "countClassifierCall" },
      ],
    },
    classifying: {
      description: "The orchestrator's model tells a question from thinking aloud and from a report.",
      invoke: {
        src: "classify",
        input: taskId,
        onDone: [
          { guard: and(["overBudget", "agentIsAtWork"]), target: "#task.execution", actions: "dropQuestion" },
          { guard: "overBudget", target: "#task.awaiting_approval", actions: ["holdAtQuestion", "askToRaiseCap"] },
          { guard: "isQuestion", target: "answering", actions: ["recordClassification", "openRound"] },
          {
            guard: "lastWordIsUnclear",
            target: "#task.awaiting_approval",
            actions: ["recordClassification", "openRound", "askToAnswer"],
          },
          { guard: "agentIsAtWork", target: "#task.execution", actions: "dropQuestion" },
          { target: "#task.review", actions: "dropQuestion" },
        ],
      },
    },
    answering: {
      description: "The orchestrator's model answers, unless only a person can.",
      invoke: {
        src: "answer",
        input: taskId,
        onDone: [
          {
            guard: and(["overBudget", "agentIsAtWork"]),
            target: "#task.execution",
            actions: ["closeRound", "dropQuestion"],
          },
          {
            guard: "overBudget",
            target: "#task.awaiting_approval",
            actions: ["closeRound", "holdAtQuestion", "askToRaiseCap"],
          },
          { guard: "needsHuman", target: "parking", actions: "recordAnswer" },
          { target: "#task.execution", actions: "recordAnswer" },
        ],
      },
    },
    parking: {
      description: "Pauses the runner, if one is at work: a task that waits for a person holds no slot.",
      invoke: {
        src: "stopRun",
        input: taskId,
        onDone: { target: "#task.awaiting_approval", actions: ["recordStop", "askToAnswer"] },
      },
    },
  },
});
