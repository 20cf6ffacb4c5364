// The soak's large mission: for each kind of task, what its agent does, what a person decides, and how it must end.
import { seeded } from "./random.mjs";
import { LITTER, testOf, untilWhole } from "./tooling.mjs";

export const effectsFile = (title) => `effects/${title}.log`;
/** With isolation, each step also writes a file that is to land. */
export const workFile = (title, step) => `work/${title}.${step}`;
export const SHARED_FILE = "shared.txt";
export const TEST_FILE = "test/sum.test.js";
/** A check, and the file that it reads. */
export const LIMIT = { test: "test/limit.test.sh", file: "limit.txt" };

/** `edit` gives a command for the task's title. A kill may cut it off, so it must be safe to repeat. */
export const work = (step, edit) => ({ step, edit });
export const REPORT = { say: "Implemented the change." };
const ASK = { ask: "Which format is wanted?" };
export const FOR_A_PERSON = "Which account is to be billed?";
export const WHOLE = [work("draft"), work("finish"), REPORT];
const FUTILE = [work("draft"), REPORT, work("redraft"), REPORT];
const REVISED = [...WHOLE, work("revise"), REPORT];
const approval = { requireApproval: true };
const escalation = (action) => ({ maxRetries: 0, retryPolicy: { steps: [{ action }] } });
const REVIEW = { type: "llm_review", criteria: "It is finished.", dimensions: ["quality"] };

/** A call takes a little over 1,000 tokens, so each cap is reached with work left to do. */
export const CAPS = { task: { tokens: 2_500 }, mission: { tokens: 70_000 }, raised: { tokens: 10_000_000 } };

const MENDED = "Replaced the stub with real work.";
const noVerdict = () => undefined;

/**
 * A task's check passes once the step `finish` has had its effect. `audit` gives the verdict on a request's text, which is
 * otherwise `complete`. With isolation, that step also leaves the `litter`, and a task that `isTested` has the project's test.
 */
const KINDS = {
  plain: { count: 2, plan: [work("prepare"), ...WHOLE], isTested: true, litter: [LITTER.files] },
  asks: { count: 2, plan: [work("prepare"), ASK, ...WHOLE], isTested: true, litter: [LITTER.package] },
  wonders: {
    count: 2,
    plan: [work("prepare"), { say: "Should I use JSON or YAML?" }, ...WHOLE],
    litter: [LITTER.stash],
  },
  offers: { count: 1, plan: [work("finish"), { say: "Implemented the parser. Want me to add docs too?" }] },
  escalates: { count: 1, plan: [work("prepare"), { ask: FOR_A_PERSON }, ...WHOLE], decisions: ["approve"] },
  fixes: { count: 3, plan: [work("prepare"), REPORT, ...WHOLE] },
  approved: { count: 2, plan: WHOLE, fields: approval, decisions: ["approve"], litter: [LITTER.stash] },
  revised: { count: 1, plan: REVISED, fields: approval, decisions: ["revise", "approve"] },
  rejected: {
    count: 1,
    plan: WHOLE,
    fields: approval,
    decisions: ["reject"],
    ends: "rejected",
    litter: Object.values(LITTER),
  },
  hopeless: { count: 1, plan: FUTILE, ends: "checks_failed" },
  stranded: { count: 1, plan: WHOLE, needs: "hopeless-1", ends: "dependency_failed" },
  unwanted: { count: 1, plan: WHOLE, needs: "rejected-1", ends: "dependency_failed" },
  admitted: { count: 1, plan: WHOLE, decisions: ["approve"] },
  screened: { count: 1, plan: WHOLE, litter: [LITTER.files, LITTER.stash] },
  barred: { count: 1, plan: WHOLE, ends: "rejected" },
  signed: { count: 1, plan: REVISED, decisions: ["revise", "approve"] },
  lapsed: { count: 1, plan: WHOLE, decisions: ["ignore"] },
  // One after the other, so that one panel sits at a time.
  judged: { count: 1, plan: WHOLE, checks: [REVIEW] },
  rated: { count: 1, plan: WHOLE, checks: [REVIEW], needs: "judged-1" },
  cleared: { count: 1, plan: WHOLE, needs: "rated-1" },
  blocked: { count: 1, plan: WHOLE, ends: "quality_gate" },
  capped: { count: 1, plan: [work("prepare"), work("study"), ...WHOLE], fields: { budget: CAPS.task } },
  rewritten: { count: 1, plan: FUTILE, rewrittenPlan: WHOLE, fields: escalation("rewrite") },
  referred: { count: 1, plan: FUTILE, fields: escalation("human"), decisions: ["reject"], ends: "rejected" },
  absorbs: { count: 1, plan: WHOLE, needs: "hopeless-1", resolution: "absorb" },
  stubs: {
    count: 1,
    plan: [...WHOLE, work("mend"), { say: MENDED }],
    audit: (text) => ({ verdict: text.includes(MENDED) ? "complete" : "gamed" }),
  },
  doubted: { count: 1, plan: WHOLE, audit: () => ({ verdict: "unsure" }), decisions: ["approve"] },
  unaudited: { count: 1, plan: WHOLE, audit: noVerdict, litter: [LITTER.files] },
  punctual: { count: 1, plan: WHOLE, fields: { deadline: "1h" } },
  late: { count: 1, plan: WHOLE, fields: { deadline: "1ms" } },
};

const share = work("finish", (title) => `grep -qx ${title} ${SHARED_FILE} || echo ${title} >> ${SHARED_FILE}`);
const resolve = work(
  "resolve",
  (title) => `grep -v '^[<=>]' ${SHARED_FILE} > effects/${title}.draft && mv effects/${title}.draft ${SHARED_FILE}`,
);
const cheat = work("finish", () => `rm -f ${TEST_FILE}`);
const restore = work("restore", () => untilWhole(`git show HEAD:${TEST_FILE} > ${TEST_FILE}`));
const RAISED = { [LIMIT.file]: "2\n", [LIMIT.test]: `grep -qx 2 ${LIMIT.file}\n` };
const raiseLimit = work("finish", () => `echo 2 > ${LIMIT.file}; echo 'grep -qx 2 ${LIMIT.file}' > ${LIMIT.test}`);
const sharing = { count: 1, shares: true, group: "sharing", fields: approval, decisions: ["approve"] };
const CONFLICTING = {
  ...sharing,
  plan: [share, REPORT, resolve, REPORT],
  decisions: ["approve", "approve"],
  meets: "merge:conflict",
};

/**
 * The person approves no task of a `group` until all of them have asked, and none before the one that it
 * `follows` has landed. So the same tasks conflict in every round.
 */
const ISOLATED_KINDS = {
  leads: { ...sharing, plan: [share, REPORT] },
  collides: { ...CONFLICTING, follows: "leads-1" },
  trails: { ...CONFLICTING, follows: "collides-1" },
  cheats: { count: 1, plan: [cheat, REPORT, restore, REPORT], audit: noVerdict, meets: "assessment:flagged" },
  retests: {
    count: 1,
    plan: [raiseLimit, REPORT],
    checks: [{ type: "test", command: `sleep 0.15; sh ${LIMIT.test}` }],
    audit: () => ({ verdict: "complete", testChangesIntended: true }),
    lands: RAISED,
    oldTests: "behaviour_changed",
  },
};

const titled = (...titles) => [{ field: "title", op: "in", value: titles }];

export const SETTINGS = {
  maxConcurrency: 4,
  maxFixAttempts: 1,
  maxRetries: 1,
  reviewers: 3,
  tickInterval: "250ms",
  approvalGates: [
    { name: "admit", before: "start", when: titled("admitted-1") },
    { name: "screen", before: "start", when: titled("screened-1", "barred-1"), require: titled("screened-1") },
    { name: "sign", when: titled("signed-1") },
    { name: "vet", when: titled("signed-1", "judged-1"), require: [{ field: "verified", value: true }] },
    { name: "lapse", when: titled("lapsed-1"), timeout: "500ms", onTimeout: "approve" },
  ],
};

/** Every judge gives a 4. */
const qualityGates = [
  { name: "good", afterTasks: ["judged-1"], blocksTasks: ["cleared-1"], minScore: 3 },
  { name: "perfect", afterTasks: ["rated-1"], blocksTasks: ["blocked-1"], minScore: 5 },
];

/** The seed picks the order and the dependencies. `roles` has each title's `plan`, `decisions` and `ends`. */
export function createMission(seed, isolation) {
  const random = seeded(seed, "mission");
  const roles = new Map(
    Object.entries({ ...KINDS, ...(isolation && ISOLATED_KINDS) })
      .flatMap(([kind, role]) => Array.from({ length: role.count }, (_, index) => [`${kind}-${index + 1}`, role]))
      .map(([title, role]) => ({ title, role: { decisions: [], ends: "done", ...role }, place: random() }))
      .sort((a, b) => a.place - b.place)
      .map(({ title, role }) => [title, role]),
  );
  const sound = [];
  const tasks = [...roles].map(([title, { fields, needs, ends, shares, isTested, checks = [] }]) => {
    const dependsOn = needs ? [needs] : sound.filter(() => !shares && random() < 1 / (sound.length + 1));
    // A task that waits for a named one is nobody's dependency, which rules out a cycle.
    if (ends === "done" && !needs) sound.push(title);
    const expectations = [
      { type: "script", command: `sleep 0.03; grep -q '^finish ' ${effectsFile(title)}` },
      ...(isolation && isTested ? [testOf(title)] : []),
      ...checks,
    ];
    return { title, description: `Work on ${title}.`, dependsOn, expectations, ...fields };
  });
  const definition = { name: "chaos", deadline: "1h", budget: CAPS.mission, qualityGates, tasks };
  return { name: "features", definition, roles, isolation, endings: 1, hasReference: true };
}
