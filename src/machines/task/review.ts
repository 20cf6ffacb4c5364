import { and } from "xstate";
import { landing } from "./landing.js";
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
        onDone: [
          { guard: "overBudget", target: "#task.awaiting_approval", actions: ["holdAtQuestion", "askToRaiseCap"] },
          { target: "queued", actions: ["recordClassification", "leaveUnanswered"] },
        ],
      },
    },
    queued: {
      description: "Waits for the supervisor to assess it, or to go on with an assessment that was held.",
      entry: atRest("review"),
      on: {
        ASSESS: [
          { guard: "heldAtLanding", target: "accepted", actions: ["takeLimits", "resumeLanding"] },
          { guard: "heldAtReview", target: "assessing", actions: ["takeLimits", "forgetWhereHeld"] },
          { target: "surveying", actions: ["takeLimits", "beginAssessment"] },
        ],
      },
    },
    surveying: {
      description: "Takes stock of what the task changed, before any check can change more.",
      invoke: {
        src: "survey",
        input: taskId,
        onDone: [
          { guard: "workspaceFailed", target: "#task.failed", actions: "recordBreakage" },
          {
            guard: "markersRemain",
            target: "setback",
            actions: ["recordSurvey", "failOnMarkers", "concludeAssessment"],
          },
          { target: "assessing", actions: "recordSurvey" },
        ],
      },
    },
    assessing: {
      description: "Takes the next check, or concludes.",
      always: [
        { guard: "isFlagged", target: "flagged" },
        { guard: "judgesAreNext", target: "judging" },
        { guard: "checksRemain", target: "checking" },
        { guard: "hooksHaveASay", target: "vetting" },
        { guard: "checksPassed", target: "passed", actions: "concludeAssessment" },
        { target: "setback", actions: "concludeAssessment" },
      ],
    },
    checking: {
      description: "One check runs.",
      invoke: { src: "runCheck", input: taskId, onDone: { target: "checked", actions: "recordCheck" } },
    },
    checked: {
      description: "A check that failed may be wrong itself.",
      always: [{ guard: "checkMayBeWrong", target: "correcting" }, { target: "assessing" }],
    },
    correcting: {
      description: "Looks for the path or the command that a correctable check meant.",
      invoke: {
        src: "correct",
        input: taskId,
        onDone: [
          {
            guard: "overBudget",
            target: "#task.awaiting_approval",
            actions: ["takeBackCheck", "holdAtReview", "askToRaiseCap"],
          },
          { guard: "pathsAreElsewhere", target: "assessing", actions: ["settleCheck", "applyCorrection"] },
          {
            guard: "commandIsProposed",
            target: "#task.awaiting_approval",
            actions: ["settleCheck", "holdAtReview", "askToCorrect"],
          },
          { target: "assessing", actions: "settleCheck" },
        ],
      },
    },
    flagged: {
      description:
        "The change casts doubt on the checks. The agent gets one round to restore it, then a person decides.",
      always: [
        { guard: "agentMayRestore", target: "#task.execution", actions: "askToRestore" },
        { target: "#task.awaiting_approval", actions: ["holdAtReview", "askAboutFlags"] },
      ],
    },
    judging: {
      description: "Independent judges score the work. Without a verdict from each, a person is asked.",
      on: { JUDGED: { actions: "recordJudgement" } },
      invoke: {
        src: "judge",
        input: taskId,
        onDone: [
          { guard: "everyJudgeHasSpoken", target: "assessing", actions: "recordScores" },
          { guard: "overBudget", target: "#task.awaiting_approval", actions: ["holdAtReview", "askToRaiseCap"] },
          { target: "#task.awaiting_approval", actions: ["holdAtReview", "askToVouch"] },
        ],
      },
    },
    vetting: {
      description: "The embedder's hooks have their say.",
      invoke: { src: "vet", input: taskId, onDone: { target: "assessing", actions: "recordVetting" } },
    },
    passed: {
      description: "Every check passed.",
      always: [
        { guard: "hasMail", target: "#task.execution" },
        { guard: "onlyAskedAndUnchecked", target: "#task.awaiting_approval", actions: "askAboutUnanswered" },
        { target: "accepted" },
      ],
    },
    accepted: {
      description: "Each gate before completion decides in turn.",
      always: [
        { guard: "requiresApproval", target: "#task.awaiting_approval", actions: "askToApproveWork" },
        { guard: "isIsolated", target: "landing" },
        { target: "#task.done" },
      ],
    },
    landing,
    setback: {
      description: "A check failed: a fix in the same conversation, then a retry in a fresh one.",
      entry: atRest("review"),
      on: {
        RETRY_OR_FIX: [
          { guard: and(["fixAttemptsRemain", "hasSideEffects"]), target: "#task.pending", actions: "beginFix" },
          { guard: "fixAttemptsRemain", target: "#task.execution", actions: "beginFix" },
          { guard: "retriesRemain", target: "#task.pending", actions: "beginRetry" },
          { guard: "escalationRemains", target: "#task.pending.escalating", actions: "giveUp" },
          { target: "#task.failed", actions: "giveUp" },
        ],
      },
    },
  },
});
