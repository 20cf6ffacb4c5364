// The soak's mission: for each kind of task, what its agent does, what a person decides, and how it must end.
import { seeded } from "./random.mjs";

export const effectsFile = (title) => `effects/${title}.log`;

const work = (step) => ({ step });
const REPORT = { say: "Implemented the change." };
const ASK = { ask: "Which format is wanted?" };
export const FOR_A_PERSON = "Which account is to be billed?";
const WHOLE = [work("draft"), work("finish"), REPORT];
const approval = { requireApproval: true };

/** A task's check passes once the step `finish` has had its effect. */
const KINDS = {
  plain: { count: 8, plan: [work("prepare"), ...WHOLE] },
  asks: { count: 3, plan: [work("prepare"), ASK, ...WHOLE] },
  wonders: { count: 3, plan: [work("prepare"), { say: "Should I use JSON or YAML?" }, ...WHOLE] },
  offers: { count: 1, plan: [work("finish"), { say: "Implemented the parser. Want me to add docs too?" }] },
  escalates: { count: 1, plan: [work("prepare"), { ask: FOR_A_PERSON }, ...WHOLE], decisions: ["approve"] },
  fixes: { count: 5, plan: [work("prepare"), REPORT, ...WHOLE] },
  approved: { count: 4, plan: WHOLE, fields: approval, decisions: ["approve"] },
  revised: { count: 1, plan: [...WHOLE, work("revise"), REPORT], fields: approval, decisions: ["revise", "approve"] },
  rejected: { count: 1, plan: WHOLE, fields: approval, decisions: ["reject"], ends: "rejected" },
  hopeless: { count: 1, plan: [work("draft"), REPORT, work("redraft"), REPORT], ends: "checks_failed" },
  stranded: { count: 1, plan: WHOLE, needs: "hopeless-1", ends: "dependency_failed" },
  unwanted: { count: 1, plan: WHOLE, needs: "rejected-1", ends: "dependency_failed" },
};

export const SETTINGS = { maxConcurrency: 4, maxFixAttempts: 1, maxRetries: 1, tickInterval: "250ms" };

/** The seed picks the order and the dependencies. `roles` has each title's `plan`, `decisions` and `ends`. */
export function createMission(seed) {
  const random = seeded(seed, "mission");
  const roles = new Map(
    Object.entries(KINDS)
      .flatMap(([kind, role]) => Array.from({ length: role.count }, (_, index) => [`${kind}-${index + 1}`, role]))
      .map(([title, role]) => ({ title, role: { decisions: [], ends: "done", ...role }, place: random() }))
      .sort((a, b) => a.place - b.place)
      .map(({ title, role }) => [title, role]),
  );
  const sound = [];
  const tasks = [...roles].map(([title, { fields, needs, ends }]) => {
    const dependsOn = needs ? [needs] : sound.filter(() => random() < 1 / (sound.length + 1));
    if (ends === "done") sound.push(title);
    const expectations = [{ type: "script", command: `sleep 0.03; grep -q '^finish ' ${effectsFile(title)}` }];
    return { title, description: `Work on ${title}.`, dependsOn, expectations, ...fields };
  });
  return { definition: { name: "chaos", tasks }, roles };
}
