import { and } from "xstate";
import { withEvent } from "../../wiring.js";
import { notifySupervisor, type StateConfig, taskId } from "../setup.js";
import { failAt } from "./failed.js";

const recordMergeFailures = withEvent("recordMergeFailures");
const inBatch = {
  COMMIT: { guard: "mayJoinBatch", target: "committing", actions: withEvent("joinBatch") },
  LAND_ALONE: { actions: withEvent("leaveBatches") },
} as const;

export const landing = {
  description: "Work from a checkout of its own lands on its branch, alone or in a batch.",
  initial: "queued",
  exit: "dropMergeFailures",
  on: {
    FAIL: failAt("atLanding"),
    WORKSPACE_FAILED: failAt("atLanding"),
    CHECKOUT_CHANGED: { target: "#task.review.diffing", actions: "reviewEdits" },
  },
  states: {
    queued: {
      description: "Waits, without a slot, for its turn in the merge queue or for a batch to take it along.",
      entry: notifySupervisor("review"),
      // What an edit has outdated is done again, and that takes a slot.
      always: { guard: "wasEdited", target: "#task.pending.resuming.atLanding" },
      on: { LAND: "merging", LEAD: "checkingBatch", ...inBatch },
    },
    checkingBatch: {
      description: "Its checks and those of other queued tasks run on all their work. A failure is bisected.",
      invoke: { src: "checkBatch", input: taskId, onDone: "merging" },
      on: inBatch,
    },
    merging: {
      description: "Its change is put on top of the branch's tip.",
      invoke: {
        src: "merge",
        input: taskId,
        onDone: [
          {
            guard: withEvent("hasConflicts"),
            target: "conflicted",
            actions: [withEvent("recordMerge"), "recordConflicts"],
          },
          { target: "checkingMerge", actions: withEvent("recordMerge") },
        ],
      },
    },
    checkingMerge: {
      description: "Its checks run on the merged tree, with those of landed tasks that it answers for.",
      invoke: {
        src: "checkMerge",
        input: taskId,
        onDone: [
          { guard: withEvent("anotherTasksCheckFailed"), target: "checkingTip", actions: recordMergeFailures },
          { target: "checked", actions: recordMergeFailures },
        ],
      },
    },
    checkingTip: {
      description: "Other tasks' checks that failed run on the branch's tip. One that fails there too does not count.",
      invoke: { src: "checkTip", input: taskId, onDone: { target: "checked", actions: recordMergeFailures } },
    },
    checked: {
      description: "It lands if no failure counts, and its agent has read every message.",
      always: [
        { guard: "mergedTreeFails", target: "puttingBack" },
        { guard: "hasUnreadMessages", target: "#task.execution" },
        { target: "committing" },
      ],
    },
    committing: {
      description: "The branch moves. It may have moved already, so the task can no longer be cancelled.",
      on: { FAIL: {}, EDIT: {}, TAKE_OVER: {}, SAY: {} },
      invoke: {
        src: "land",
        input: taskId,
        onDone: [
          { guard: withEvent("hasLanded"), target: "#task.done", actions: withEvent("recordLanding") },
          { target: "queued" },
        ],
      },
    },
    puttingBack: {
      description: "The untracked files that were set aside for the checks return to its checkout.",
      invoke: {
        src: "putBack",
        input: taskId,
        onDone: { target: "conflicted", actions: withEvent("recordFailedMerge") },
      },
    },
    conflicted: {
      description: "The merged tree has conflicts or fails a check, and goes back to the same agent.",
      always: [
        {
          guard: and(["branchHadMoved", "hasSideEffects"]),
          target: "#task.pending.retrying",
          actions: "beginMergeFix",
        },
        { guard: "branchHadMoved", target: "#task.execution", actions: "beginMergeFix" },
        { target: "#task.review.checksFailed" },
      ],
    },
  },
} as const satisfies StateConfig;
