// The soak's small mission, which a person steers. Every task ends done, so it reaches the checks of its final result.
// Where the steering falls is a matter of timing, so the roles say all that must come of it, and it needs no reference.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { askFor } from "./agent.mjs";
import { effectsFile, REPORT, WHOLE, work } from "./mission.mjs";
import { HAND_FILE } from "./repository.mjs";
import { LITTER, LOCK_FILE, lockOf, testOf } from "./tooling.mjs";

/** Long enough for kills to fall among the final checks. */
const slow = (command) => ({ type: "script", command: `sleep 0.15; ${command}` });
/** It cannot end before the person has steered it. */
const held = { fields: { requireApproval: true }, decisions: ["approve"] };
/** They are approved at one moment, and so queue to land together. */
const queued = { ...held, group: "queue" };
const QUEUED = ["litters", "patches", "stashes", "upgrades"];
/** A plain folder has no queue. And with more than eight tasks there, a failed final check is not traced but put down to the last. */
const ISOLATED_ONLY = [...QUEUED, "redone"];

/**
 * `steer` is what the person does to the task, and `asked` the step that they ask for. `hears` has a part of each message that
 * its agent is to get, `needs` its dependencies, and `byHand` the files to which the person adds a line.
 */
const ROLES = {
  founds: {
    checks: [slow("test ! -e junk")],
    ...followUp("revive"),
    async steer(person) {
      await person.waitForMission();
      await person.act("reopen", { text: askFor("revive") });
    },
  },
  litters: { ...queued, litter: [LITTER.files] },
  patches: { ...queued, litter: [LITTER.package] },
  stashes: { ...queued, litter: [LITTER.stash] },
  upgrades: {
    ...queued,
    plan: [work("finish", () => `printf '${lockOf(2).trim()}\\n' > ${LOCK_FILE}`), REPORT],
    lands: { [LOCK_FILE]: lockOf(2) },
  },
  reopened: {
    needs: QUEUED,
    litter: [LITTER.files],
    ...followUp("extend"),
    async steer(person) {
      await person.waitUntil("done");
      await person.act("reopen", { text: askFor("extend") });
    },
  },
  redone: {
    needs: QUEUED,
    litter: [LITTER.stash],
    ...followUp("redo"),
    async steer(person) {
      await person.waitUntil("done");
      await person.act("edit", { description: `Work on it anew. ${askFor("redo")}` });
    },
  },
  edited: {
    ...held,
    asked: "amend",
    hears: [askFor("amend")],
    async steer(person) {
      await person.waitUntil(person.pick("working", "checking", "asking"));
      await person.act("edit", { description: `Work on it still. ${askFor("amend")}` });
      await person.approve();
    },
  },
  guided: {
    ...held,
    asked: "polish",
    hears: [askFor("polish")],
    ...handEdits("guided", "guide.txt"),
    async steer(person) {
      await person.waitUntil(person.pick("working", "working", "checking", "asking"));
      await person.takeOver(editByHand("guided"), { text: askFor("polish") });
      await person.approve();
    },
  },
  finished: {
    ...held,
    ...handEdits("finished", "finish.txt", HAND_FILE),
    async steer(person) {
      await person.waitUntil(person.pick("checking", "asking"));
      await person.takeOver(editByHand("finished"));
      await person.approve();
    },
  },
  paused: {
    ...held,
    plan: [work("prepare"), ...WHOLE],
    async steer(person) {
      for (const stage of ["working", "checking"]) {
        await person.waitUntil(stage);
        await person.pause();
      }
      // It holds back the last tasks until the done ones have been reopened, so that the mission ends only then.
      await person.waitForSteering("reopened", "redone");
      await person.approve();
      await person.pause({ mayBeLate: true });
    },
  },
  // It breaks the first task's check and mends it. The last task gets the question about the check that never passes.
  breaks: {
    needsAll: true,
    litter: [LITTER.files, LITTER.package],
    plan: [work("finish", () => "touch junk"), REPORT, work("mend", () => "rm -f junk"), REPORT],
    reopened: true,
    second: "mend",
    toggles: ["junk"],
    hears: ["test ! -e junk"],
  },
  follows: { needs: ["breaks"], reopened: true, decisions: ["approve"] },
};

export function createSteeredMission(isolation) {
  const defaults = { plan: WHOLE, decisions: [], hears: [], byHand: [], ends: "done" };
  const titles = Object.keys(ROLES).filter((title) => isolation || !ISOLATED_ONLY.includes(title));
  const roles = new Map(titles.map((title) => [title, { ...defaults, ...ROLES[title] }]));
  const tasks = [...roles].map(([title, { checks = [], needs = [], needsAll, fields }], index) => ({
    title,
    description: `Work on ${title}.`,
    dependsOn: needsAll ? titles.slice(0, index) : needs.filter((other) => roles.has(other)),
    expectations: [
      isolation ? testOf(title) : { type: "script", command: `grep -q '^finish ' ${effectsFile(title)}` },
      ...checks,
    ],
    ...fields,
  }));
  const definition = { name: "chaos", tasks, expectations: [slow("test -e never")] };
  return { name: "steering", definition, roles, isolation, endings: 2 };
}

function followUp(step) {
  return { reopened: true, asked: step, second: step, hears: [askFor(step)] };
}

function handEdits(title, ...byHand) {
  return { byHand, lands: Object.fromEntries(byHand.map((path) => [path, `${title}\n`])) };
}

function editByHand(title) {
  return (folder) => {
    for (const path of ROLES[title].byHand) appendFileSync(join(folder, path), `${title}\n`);
  };
}
