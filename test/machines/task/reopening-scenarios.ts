// A done task that is reopened, and a task that a person edits.
import { expect } from "vitest";
import type { TaskEvent } from "../../../src/machines/task/events.js";
import * as m from "./moves.js";

const check = { type: "test", command: "npm test" } as const;
const broken = { key: "k", label: "npm test", summary: "exit code 1", output: "1 failing", whose: "Lexer's" };
export const mend = (forPerson?: string): TaskEvent => ({
  type: "MEND",
  round: 1,
  checks: [{ ...broken, expectation: check }],
  forPerson,
});
export const followUp: TaskEvent = { type: "REOPEN", text: "Use tabs." };
export const edit = (changes: object): TaskEvent => ({ type: "EDIT", changes });
const [newText, newChecks] = [{ description: "In French." }, { expectations: [{ ...check, command: "make" }] }];

const { spec } = m.noChecks;
const isolated = m.specWith({ isolated: true, expectations: [] });
const done = m.checking();
const landing = [...m.diffing(), m.diffed({ commits: m.commits }), { type: "LAND" } as const, m.merged()];
const committing = [...landing, m.effect("checkMerge", [])];
const landed = [...committing, m.effect("land", m.landing)];
const asked = [...done, mend("It failed before.")];
const mending = (given = done) => [...given, mend(), m.start({ maxFixAttempts: 0 }), m.launch()];
const secondRunEnds = (outcome: Parameters<typeof m.ended>[0]) => m.ended(outcome, { delivered: ["t-n1"] }, "t-r2");
const rechecking = [...landed, edit(newChecks), m.start(), m.resume, { type: "ASSESS" } as const];

const failure = "The mission's final result fails `npm test` (Lexer's): exit code 1.";
const stays = " What the round changed stays in the folder.";
const has = (text: string) => expect.stringContaining(text);
const told = (kind: string, words: string, more: object = {}) => ({
  inbox: [{ id: "t-n1", kind, text: has(words) }],
  counters: m.counters({ message: 1, ...more }),
});
const fallback = expect.objectContaining({ runsBefore: 1, description: "" });
const borrows = {
  wasDone: true,
  mending: expect.objectContaining({ round: 1, runsBefore: 1, description: "", expectations: [] }),
  spec: { ...spec, description: has("`npm test`"), expectations: [check] },
};
const handsBack = { mending: undefined, spec };
const reopened = (reason: string) => m.event("task:reopened", { reason });
const updated = (change: string) => m.event("task:updated", { change });
const secondFinished = (outcome: string) => m.agentEvent("finished", { runId: "t-r2", outcome });
const asksAfterRound = (why: string) => ({
  approval: { id: "t-a1", kind: "final_check", reason: `${failure} ${why}${stays}` },
  counters: m.counters({ run: 2, message: 1, approval: 1 }),
});
const [waiver, rejection] = [m.decision("final_check", "approved"), m.decision("final_check", "rejected")];
const again = "It has side effects, and running it again may repeat them. Its text was changed.";
const withdrawn = m.event("approval:resolved", { approvalId: "t-a1", verdict: "withdrawn", by: "supervisor" });

const reopening: m.TaskScenario[] = [
  {
    name: "a follow-up goes on with the conversation, and becomes part of the description",
    given: done,
    when: followUp,
    state: "pending.waiting",
    set: {
      wasDone: true,
      followUp: fallback,
      ...told("feedback", "Use tabs."),
      spec: { ...spec, description: has("Use tabs.") },
    },
    emits: [reopened("Use tabs.")],
  },
  {
    name: "a follow-up on landed work starts from the branch, and without its conversation if that was pruned",
    input: isolated,
    given: landed,
    when: { ...followUp, afresh: true } as TaskEvent,
    state: "pending.waiting",
    set: {
      ...{ wasDone: true, sessionId: undefined, changes: undefined, merge: undefined, landing: undefined },
      ...told("feedback", "holds all that has landed"),
      followUp: fallback,
      landed: { commits: ["merged"], filesCreated: [], filesEdited: [] },
      spec: { ...isolated.spec, description: has("Use tabs.") },
    },
    emits: [reopened("Use tabs.")],
  },
  {
    name: "a follow-up that is cancelled leaves the task done as it was",
    given: [...done, followUp],
    when: m.cancel,
    state: "done",
    set: { followUp: undefined, inbox: [], spec },
    emits: [m.event("log", { level: "info", message: has("called off") })],
  },
  {
    name: "a task that broke a final check takes it on for a fix round",
    given: done,
    when: mend(),
    state: "pending.waiting",
    set: { ...borrows, ...told("fix", "1 failing") },
    emits: [reopened(failure)],
  },
  {
    name: "a final check that no task broke goes straight to a person",
    given: done,
    when: mend("It failed before."),
    ...m.waitsFor(
      { kind: "final_check", reason: `${failure} It failed before.` },
      { set: borrows, emits: [reopened(failure)] },
    ),
  },
  {
    name: "an agent that gives up on a final check hands it to a person",
    given: mending(),
    when: secondRunEnds({ kind: "gave_up", reason: "It is old." }),
    state: "awaiting_approval.final_check",
    set: {
      ...{ run: undefined, inbox: [], earlierReport: m.REPORT, output: has("It is old.") },
      ...asksAfterRound("This task's agent gave up mending that: It is old."),
    },
    emits: [secondFinished("gave_up"), m.requested("final_check", has("It is old."))],
  },
  {
    name: "a fix round that fails gets no retry, and goes to a person",
    given: [...mending(), secondRunEnds({ kind: "failed", ...m.stuck })],
    when: m.retryOrFix,
    state: "awaiting_approval.final_check",
    set: asksAfterRound("This task's fix round did not mend that: It loops."),
    emits: [m.requested("final_check", has("It loops."))],
  },
  {
    name: "waiving a final check leaves the task done as it was",
    given: asked,
    when: m.decided(waiver),
    state: "done",
    set: { ...handsBack, approval: undefined, decisions: [waiver], waivers: [{ key: "k", by: "ada" }] },
    emits: [m.resolved(waiver)],
  },
  {
    name: "rejecting leaves it done too, and tells its mission",
    given: asked,
    when: m.decided(rejection),
    state: "done",
    set: { ...handsBack, approval: undefined, decisions: [rejection], declinedRound: 1 },
    emits: [m.resolved(rejection)],
  },
  {
    name: "a person has a final check mended",
    given: asked,
    ...m.queuedBy(m.decision("final_check", "revised", "Add it."), told("feedback", "Add it.", { approval: 1 })),
  },
  {
    name: "a cancelled fix round in a checkout leaves the landed work standing, and its own kept",
    input: isolated,
    given: mending(landed),
    when: m.cancel,
    state: "done",
    set: {
      ...{ mending: undefined, spec: isolated.spec, run: undefined, inbox: [], limits: m.limits },
      ...{ changes: { ...m.changes, commits: m.commits }, merge: m.merge(), landing: m.landing },
      ...{ declinedRound: 1, leftWork: ["t-s1"], sessionId: undefined },
    },
    emits: [secondFinished("paused")],
  },
  {
    name: "a cancelled fix round in the project's folder fails the task, since its changes stay unreviewed",
    given: mending(),
    when: m.cancel,
    state: "failed.atRun",
    set: { run: undefined, lastFailure: { ...m.cancelled, retryable: false } },
    emits: [secondFinished("paused")],
  },
];

const editing: m.TaskScenario[] = [
  {
    name: "a task that has not started just takes an edit",
    given: [],
    when: edit(newText),
    state: "pending.waiting",
    set: { spec: { ...spec, ...newText } },
    emits: [updated("description")],
  },
  ...[newText, newChecks].map((changes) => ({
    name: `an agent at work is told of new ${Object.keys(changes)}`,
    given: m.working(),
    when: edit(changes),
    state: "execution.working",
    set: { spec: { ...spec, ...changes }, ...told("feedback", changes === newText ? "In French." : "make") },
    emits: [updated(String(Object.keys(changes)))],
  })),
  {
    name: "a new text takes work in review back to its agent",
    given: m.diffing(),
    when: edit(newText),
    state: "execution.starting",
    set: { spec: { ...spec, ...newText }, run: m.run(2), ...told("feedback", "In French.", { run: 2 }) },
    emits: [updated("description")],
  },
  {
    name: "new checks start a review over, without the agent",
    given: m.diffing(),
    when: edit(newChecks),
    state: "review.queued",
    set: { spec: { ...spec, ...newChecks } },
    emits: [updated("expectations")],
  },
  {
    name: "an edit withdraws the request to approve the work",
    input: m.specWith({ expectations: [], requireApproval: true }),
    given: done,
    when: edit(newChecks),
    state: "pending.resuming.atChecks",
    set: { spec: { ...spec, ...newChecks, requireApproval: true }, approval: undefined, isEdited: true },
    emits: [updated("expectations"), withdrawn],
  },
  {
    name: "work that waits to land has no slot, and waits for one to be reviewed by new checks",
    input: isolated,
    given: landing.slice(0, -2),
    when: edit(newChecks),
    state: "pending.resuming.atLanding",
    set: { spec: { ...isolated.spec, ...newChecks }, isEdited: true },
    emits: [updated("expectations")],
  },
  {
    name: "work that is landing takes no edit",
    input: isolated,
    given: committing,
    when: edit(newText),
    state: "review.landing.committing",
  },
  {
    name: "work that failed its checks is to be reviewed by the new ones",
    input: m.specWith(),
    given: [...m.checking({ maxFixAttempts: 0, maxRetries: 0 }), m.checked(m.fail), m.retryOrFix],
    when: edit(newChecks),
    state: "failed.atChecks",
    set: { spec: { ...spec, ...newChecks }, checks: [], isEdited: true },
    emits: [updated("expectations")],
  },
  {
    name: "a failed task that gets another agent loses its conversation",
    given: [...m.working(), m.cancel],
    when: edit({ assignTo: "senior" }),
    state: "failed.atRun",
    set: { spec: { ...spec, assignTo: "senior" }, sessionId: undefined },
    emits: [updated("assignTo")],
  },
  {
    name: "a done task stays done if neither its text nor its checks change",
    input: m.specWith({ expectations: [], ...newText }),
    given: done,
    when: edit({ title: "Reader", priority: 2 }),
    state: "done",
    set: { spec: { ...spec, ...newText, title: "Reader", priority: 2 } },
    emits: [updated("title, priority")],
  },
  {
    name: "a done task with a new text is reopened",
    given: done,
    when: edit(newText),
    state: "pending.waiting",
    set: { wasDone: true, followUp: fallback, spec: { ...spec, ...newText }, ...told("feedback", "In French.") },
    emits: [updated("description"), reopened("Its text was changed.")],
  },
  {
    name: "with side effects, that takes an approval",
    input: m.specWith({ expectations: [], sideEffects: true }),
    given: done,
    when: edit(newText),
    ...m.waitsFor(
      { kind: "side_effects", reason: again },
      {
        set: {
          wasDone: true,
          followUp: fallback,
          spec: { ...spec, ...newText, sideEffects: true },
          ...told("feedback", "In French.", { approval: 1 }),
        },
        emits: [updated("description"), reopened("Its text was changed.")],
      },
    ),
  },
  {
    name: "a done task with new checks is only checked again",
    given: done,
    when: edit(newChecks),
    state: "pending.resuming.atChecks",
    set: { wasDone: true, followUp: fallback, spec: { ...spec, ...newChecks } },
    emits: [updated("expectations"), reopened("Its checks were changed.")],
  },
  ...[[edit({ ...newText, readOnly: true })], [edit(newChecks)], [followUp, edit(newText)]].map((edits, index) => ({
    name: `a done task whose edit is cancelled is as it was (${["text", "checks", "in a follow-up"][index]})`,
    given: [...done, ...edits],
    when: m.cancel,
    state: "done",
    set: { followUp: undefined, spec, ...(index !== 1 && { inbox: [] }) },
    emits: [m.event("log", { level: "info", message: has("called off") })],
  })),
  {
    name: "if it had landed, it first gets a checkout",
    input: isolated,
    given: rechecking.slice(0, -1),
    when: { type: "ASSESS" },
    state: "review.reopeningCheckout",
  },
  {
    name: "its checks run there",
    input: isolated,
    given: rechecking,
    when: m.effect("reopenCheckout", m.commits),
    state: "review.checking",
    set: { changes: { ...m.changes, commits: m.commits } },
  },
  {
    name: "it fails if that checkout cannot be made",
    input: isolated,
    given: rechecking,
    when: m.breaks,
    state: "failed.atChecks",
    set: { lastFailure: { ...m.gitFailure, retryable: false } },
  },
];

export const reopeningScenarios = [...reopening, ...editing].map((scenario) => ({ input: m.noChecks, ...scenario }));
