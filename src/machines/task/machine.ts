import { newTaskContext } from "../../domain/task.js";
import { clarification } from "./clarification.js";
import { execution } from "./execution.js";
import { review } from "./review.js";
import { atRest, taskSetup } from "./setup.js";

/** One task's life. Its top-level state is the task's `status`, and nothing else changes that. */
export const taskMachine = taskSetup.createMachine({
  id: "task",
  description: "One task's life.",
  context: ({ input }) => ({ ...newTaskContext(input.spec), ...input }),
  initial: "pending",
  on: {
    FAIL: { target: ".failed", actions: "recordFailure" },
    SAY: { actions: "queueSay" },
    SPENT: { actions: "recordSpend" },
  },
  states: {
    pending: {
      description: "Waits for its dependencies and for a free slot.",
      entry: atRest("pending"),
      on: { START: { target: "execution", actions: "takeSlot" } },
    },
    execution,
    clarification,
    review,
    awaiting_approval: {
      description: "Only a person can decide. It holds no slot.",
      entry: atRest("awaiting_approval"),
      on: {
        DECIDED: [
          { guard: "rejected", target: "failed", actions: ["recordDecision", "recordRejection"] },
          { guard: "workAccepted", target: "done", actions: "recordDecision" },
          { guard: "personAnswered", target: "pending", actions: ["recordDecision", "recordPersonsAnswer"] },
          { guard: "isPendingApproval", target: "pending", actions: ["recordDecision", "sendBack"] },
        ],
        SAY: {},
      },
    },
    done: {
      description: "Its checks passed, and a person approved where one had to.",
      entry: atRest("done"),
      on: { FAIL: {}, SAY: {} },
    },
    failed: {
      description: "Nothing is left to try, or it was cancelled or rejected.",
      entry: atRest("failed"),
      on: { RETRY: { target: "pending", actions: "revive" }, FAIL: {}, SAY: {} },
    },
  },
});
