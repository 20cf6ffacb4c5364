import { gateKey } from "../../../src/domain/approvals/gates.js";
import { mergeText, RESTORED_TEXT } from "../../../src/domain/tasks/inbox-text.js";
import * as m from "./moves.js";

const checking = [...m.diffing(), m.diffed({ commits: m.commits })];
const queued = [...checking, m.checked(m.pass)];
const merging = [...queued, { type: "LAND" } as const];
const checkingMerge = [...merging, m.merged()];
const committing = [...checkingMerge, m.effect("checkMerge", [])];

const leading = [...queued, { type: "LEAD" } as const];
const leftOut = { type: "LAND_ALONE", clashesWith: "other" } as const;

const failsMerged = m.effect("checkMerge", [m.mergeFailure()]);
const checkingTip = [...checkingMerge, m.effect("checkMerge", [m.mergeFailure("other")])];

const mergeCheck = (summary: string) => ({
  type: "merge",
  label: "a.js",
  passed: false,
  summary,
  output: "",
  durationMs: 0,
});
const conflict = mergeCheck("conflicts with work that landed meanwhile");
const conflicted = m.merge({ conflicts: ["a.js"] });
const conflictLine = "merge `a.js`: conflicts with work that landed meanwhile";
const markersLine = "merge `a.js`: conflict markers remain";
const failLine = "test `npm test`: exit code 1";
const lastFailure = (message: string, detail = message) => ({
  code: "checks_failed",
  message,
  retryable: true,
  detail,
});
const conflictEvent = (reason: string, files: string[] = []) =>
  m.event("merge:conflict", { branch: "polpo/m", files, reason });
const fix = (reason: string) => m.event("task:fix", { attempt: 1, reason });
const nextRun = { run: m.run(2), counters: m.counters({ run: 2, message: 1 }) };
const sentBack = {
  merge: conflicted,
  checks: [conflict],
  lastFailure: lastFailure(conflictLine),
  inbox: m.inbox("fix", mergeText(conflicted, [conflict])),
  mergeRounds: 1,
};
const rerun = `It has side effects, and running it again may repeat them. ${conflictLine}`;

const lost = {
  code: "workspace_error",
  message: "Its checkout was deleted, or stayed with the project that this one was copied from.",
  retryable: false,
};
const logged = (level: string, message: string) => m.event("log", { level, message });

const scenarios: m.TaskScenario[] = [
  {
    name: "passed work in a checkout queues to land",
    given: checking,
    when: m.checked(m.pass),
    state: "review.landing.queued",
    set: { checks: [m.pass] },
    emits: [m.progress(m.pass), m.event("assessment:complete", { passed: true, verified: true })],
  },
  {
    name: "approval comes before landing",
    input: m.specWith({ isolated: true, requireApproval: true }),
    given: queued,
    ...m.queuedBy(m.decision("completion", "approved"), { passedGates: [gateKey()] }),
    state: "review.landing.queued",
  },
  { name: "in its turn it is merged", given: queued, when: { type: "LAND" }, state: "review.landing.merging" },
  { name: "or it leads a batch", given: queued, when: { type: "LEAD" }, state: "review.landing.checkingBatch" },
  ...Object.entries({ leads: leading, "is taken along by": queued }).flatMap(([role, given]) => [
    {
      name: `it commits when a batch that it ${role} has passed`,
      given,
      when: m.commit(),
      state: "review.landing.committing",
      set: { merge: m.batched },
    },
    {
      name: `it notes whose check it broke in a batch that it ${role}`,
      given,
      when: leftOut,
      state: `review.landing.${given === queued ? "queued" : "checkingBatch"}`,
      set: { landsAlone: { clashesWith: ["other"] } },
    },
  ]),
  ...Object.entries({ "was left out of one": leftOut, "has a message to read": m.say }).map(([why, move]) => ({
    name: `it joins no batch if it ${why}`,
    given: [...queued, move],
    when: m.commit(),
    state: "review.landing.queued",
  })),
  {
    name: "nor if it has side effects",
    input: m.specWith({ isolated: true, sideEffects: true }),
    given: queued,
    when: m.commit(),
    state: "review.landing.queued",
  },
  {
    name: "if its batch does not land, it goes on alone",
    given: leading,
    when: m.effect("checkBatch", undefined),
    state: "review.landing.merging",
  },
  {
    name: "cancelled while its batch is checked, it does not land",
    given: [...leading, m.cancel],
    when: m.commit(),
    state: "failed.atLanding",
  },
  {
    name: "a clean merge is checked",
    given: merging,
    when: m.merged(),
    state: "review.landing.checkingMerge",
    set: { merge: m.merge() },
  },
  {
    name: "a merge that passes lands",
    given: checkingMerge,
    when: m.effect("checkMerge", []),
    state: "review.landing.committing",
  },
  {
    name: "when its own check fails on the merged tree, its untracked files are put back",
    given: checkingMerge,
    when: failsMerged,
    state: "review.landing.puttingBack",
    set: { mergeFailures: [m.mergeFailure()] },
  },
  {
    name: "another task's check that fails is tried on the tip",
    given: checkingMerge,
    when: m.effect("checkMerge", [m.mergeFailure("other")]),
    state: "review.landing.checkingTip",
    set: { mergeFailures: [m.mergeFailure("other")] },
  },
  {
    name: "if it fails there too, the work lands",
    given: checkingTip,
    when: m.effect("checkTip", []),
    state: "review.landing.committing",
    set: { mergeFailures: undefined },
  },
  {
    name: "if it passes there, the failure counts",
    given: checkingTip,
    when: m.effect("checkTip", [m.mergeFailure("other")]),
    state: "review.landing.puttingBack",
  },
  {
    name: "it is done once it has landed",
    given: committing,
    when: m.effect("land", m.landing),
    state: "done",
    set: { landing: m.landing },
    emits: [m.event("merge:landed", m.landing)],
  },
  {
    name: "if the branch moved meanwhile, it queues again",
    given: committing,
    when: m.effect("land", undefined),
    state: "review.landing.queued",
  },
  {
    name: "a conflict goes back to the agent, at no cost in fix attempts or time",
    input: { ...m.isolated, workedMs: 9 },
    given: merging,
    when: m.effect("merge", conflicted),
    state: "execution.starting",
    set: { ...sentBack, ...nextRun, workedMs: 0 },
    emits: [conflictEvent(conflictLine, ["a.js"]), fix(conflictLine)],
  },
  {
    name: "with side effects, a person must allow that",
    input: m.specWith({ isolated: true, sideEffects: true }),
    given: merging,
    when: m.effect("merge", conflicted),
    ...m.waitsFor(
      { kind: "side_effects", reason: rerun },
      {
        set: { ...sentBack, counters: m.counters({ approval: 1, message: 1 }) },
        emits: [conflictEvent(conflictLine, ["a.js"]), fix(conflictLine)],
      },
    ),
  },
  {
    name: "a failure on the merged tree goes back too",
    given: [...checkingMerge, failsMerged],
    when: m.effect("putBack", [m.fail]),
    state: "execution.starting",
    set: {
      mergeFailures: undefined,
      ...nextRun,
      checks: [m.fail],
      lastFailure: lastFailure(failLine, `${failLine}\n1 failing`),
      inbox: m.inbox("fix", mergeText(m.merge(), [m.fail])),
      mergeRounds: 1,
    },
    emits: [conflictEvent(failLine), fix(failLine)],
  },
  {
    name: "on a tip that the agent has seen, that is an ordinary failure",
    given: [...merging, m.merged({ onto: m.commits.base }), failsMerged],
    when: m.effect("putBack", [m.fail]),
    state: "review.checksFailed",
    set: { mergeFailures: undefined, checks: [m.fail], lastFailure: lastFailure(failLine, `${failLine}\n1 failing`) },
    emits: [conflictEvent(failLine)],
  },
  {
    name: "so are conflict markers that it left",
    given: m.diffing(),
    when: m.diffed({ unresolved: ["a.js"] }),
    state: "review.checksFailed",
    set: {
      changes: { ...m.changes, unresolved: ["a.js"] },
      checks: [mergeCheck("conflict markers remain")],
      lastFailure: lastFailure(markersLine),
    },
    emits: [m.event("assessment:complete", { passed: false, verified: false })],
  },
  {
    name: "a message sent while it queued is heard before it lands",
    given: [...checkingMerge, m.say],
    when: m.effect("checkMerge", []),
    state: "execution.starting",
    set: { run: m.run(2), counters: m.counters({ run: 2, message: 1 }) },
  },
  {
    name: "cancelled before the branch moves, it does not land",
    given: checkingMerge,
    when: m.cancel,
    state: "failed.atLanding",
    set: { lastFailure: { ...m.cancelled, retryable: false } },
  },
  ...[m.cancel, m.say].map((when) => ({
    name: `while the branch moves, ${"type" in when && when.type} changes nothing`,
    given: committing,
    when,
    state: "review.landing.committing",
  })),
  ...Object.entries({ merge: merging, checkMerge: checkingMerge, land: committing }).map(([name, given]) => ({
    name: `an error in ${name} fails the task and keeps its work`,
    given,
    when: m.breaks,
    state: "failed.atLanding",
    set: { lastFailure: { ...m.gitFailure, retryable: false } },
  })),
  {
    name: "a retry then lands it with no further run, even if a fallback agent did it",
    input: { ...m.isolated, escalation: { steps: 1, firstAgent: "junior" } },
    given: [...merging, m.breaks, { type: "RETRY" }, m.start(), m.resume],
    when: { type: "ASSESS" },
    state: "review.landing.queued",
    set: { lastFailure: undefined },
  },
  {
    name: "a person's edits are checked, and their approval stands",
    input: m.specWith({ isolated: true, requireApproval: true }),
    given: [...queued, m.decided(m.decision("completion", "approved")), { type: "LAND" }],
    when: m.checkoutIs("edited"),
    state: "review.diffing",
    set: { checks: [], restoreRounds: 1 },
    emits: [
      logged("info", '"Parser" was edited by hand, so its checks run again.'),
      m.event("assessment:started", { checks: 1 }),
    ],
  },
  {
    name: "a checkout that is gone is not reviewed",
    given: m.diffing(),
    when: m.checkoutIs("lost"),
    state: "pending.waiting",
    set: { lastFailure: lost },
  },
  {
    name: "if none of its work was kept, the task starts afresh, at no cost in retries",
    given: [m.start()],
    when: m.checkoutIs("lost"),
    state: "pending.waiting",
    set: { lastFailure: lost, run: undefined, sessionId: undefined },
    emits: [logged("warn", `"Parser" starts afresh. ${lost.message}`)],
  },
  {
    name: "if its work is restored, the agent is told",
    given: [m.start()],
    when: m.checkoutIs("restored"),
    state: "execution.starting",
    set: { inbox: m.inbox("fix", RESTORED_TEXT), counters: m.counters({ message: 1 }) },
    emits: [logged("warn", 'The checkout of "Parser" was gone. It goes on from the work that was last kept.')],
  },
  {
    name: "a checkout that cannot be prepared is neither retried nor escalated",
    given: [m.start({ escalation: [m.fallback, m.human] }), m.launch({ refused: m.gitFailure }), m.stopped()],
    when: m.retryOrFix,
    state: "failed.atRun",
  },
];

export const landingScenarios: m.TaskScenario[] = scenarios.map((scenario) => ({ input: m.isolated, ...scenario }));
