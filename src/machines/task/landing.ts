import { and } from "xstate";
import { atRest, taskId, taskSetup } from "./setup.js";

/** The work stays accepted, so a retry takes it up here. */
const failIfBroken = {
  guard: "workspaceFailed",
  target: "#task.failed",
  actions: ["holdAtLanding", "recordBreakage"],
} as const;

export const landing = taskSetup.createStateConfig({
  description: "Work from a checkout of its own lands on its branch, one task at a time.",
  initial: "queued",
  on: { FAIL: { target: "#task.failed", actions: ["holdAtLanding", "recordFailure"] } },
  states: {
    queued: {
      description: "Waits for its turn in the merge queue.",
      entry: atRest("review"),
      on: { LAND: "merging" },
    },
    merging: {
      description: "Its change is put on top of the branch's tip.",
      invoke: {
        src: "merge",
        input: taskId,
        onDone: [
          failIfBroken,
          { guard: "hasConflicts", target: "refused", actions: ["recordMerge", "recordConflicts"] },
          { target: "verifying", actions: "recordMerge" },
        ],
      },
    },
    verifying: {
      description: "Its checks, and those of the tasks that landed since it started, run on the merged tree.",
      invoke: {
        src: "verify",
        input: taskId,
        onDone: [
          failIfBroken,
          { guard: "mergedTreeFails", target: "refused", actions: "recordMergedFailures" },
          { guard: "hasMail", target: "#task.execution" },
          { target: "committing" },
        ],
      },
    },
    committing: {
      description: "The branch moves. It may have moved already, so the task can no longer be cancelled.",
      on: { FAIL: {}, SAY: {} },
      invoke: {
        src: "land",
        input: taskId,
        onDone: [
          failIfBroken,
          { guard: "hasLanded", target: "#task.done", actions: "recordLanding" },
          { target: "merging" },
        ],
      },
    },
    refused: {
      description: "The merged tree goes back to the same agent.",
      always: [
        { guard: and(["branchHadMoved", "hasSideEffects"]), target: "#task.pending", actions: "beginMergeFix" },
        { guard: "branchHadMoved", target: "#task.execution", actions: "beginMergeFix" },
        { target: "#task.review.setback" },
      ],
    },
  },
});
