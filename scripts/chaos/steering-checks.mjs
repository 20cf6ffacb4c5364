// What must hold of the mission that a person steers.
import { isDeepStrictEqual } from "node:util";
import { toldTo } from "./agent.mjs";
import { REPORT } from "./mission.mjs";

export const STEERING_CHECKS = {
  "every task ends as its role says": asPlanned,
  "each act of a person takes effect once": actsOnce,
  "a task that is paused or taken over calls no model, and does not land": heldStill,
  "a hand edit stays": handEditsStay,
  "each failed final check is mended or waived, once": finalChecksSettle,
};

const CHANGES = {
  pause: "paused",
  resume: "resumed",
  takeover: "taken_over",
  handback: "handed_back",
  edit: "description",
};

function* asPlanned({ mission, tasks, turns, events }) {
  if (tasks.length !== mission.roles.size) yield `the mission has ${tasks.length} tasks`;
  for (const task of tasks) {
    const { title, status, failure, verified, retries, fixAttempts, questionRounds, sessionIds, output } = task;
    const { decisions, hears, reopened = false } = mission.roles.get(title);
    const count = (type) => eventsOf(events, task, type).length;
    const pairs = {
      ending: [failure?.message ?? status, "done"],
      verified: [verified, true],
      report: [output, REPORT.say],
      conversations: [sessionIds.length, 1],
      "retries, fixes and questions": [
        retries + fixAttempts + questionRounds + count("task:fix") + count("task:retry"),
        0,
      ],
      creations: [count("task:created"), 1],
      reopenings: [count("task:reopened"), Number(reopened)],
      approvals: [task.decisions.filter(({ verdict }) => verdict === "approved").length, decisions.length],
      messages: [toldTo(title, turns).map((text, index) => (text.includes(hears[index]) ? hears[index] : text)), hears],
      ...(mission.isolation && { "proof that its test failed before": [task.proof?.failedBefore, true] }),
    };
    for (const [name, [got, wanted]] of Object.entries(pairs)) {
      if (!isDeepStrictEqual(got, wanted))
        yield `${title} has ${name} ${JSON.stringify(got)}, not ${JSON.stringify(wanted)}`;
    }
  }
}

/** `acts` has those that were answered with success. Reopenings are counted with the roles. */
function* actsOnce({ tasks, events, acts }) {
  for (const task of tasks) {
    const made = acts.flatMap(({ title, verb }) => (title === task.title && CHANGES[verb]) || []);
    const changes = eventsOf(events, task, "task:updated").map(({ data }) => data.change);
    const logged = changes.filter((change) => Object.values(CHANGES).includes(change));
    if (!isDeepStrictEqual(logged, made)) yield `${task.title} was [${made}], and the log has [${logged}]`;
  }
}

function* heldStill({ stops, calls }) {
  for (const { title, at, until, hasLanded } of stops) {
    const late = calls.filter((call) => call.title === title && call.at > at && call.at < until);
    if (late.length > 0) yield `${title} made the calls ${late.map(({ number }) => number)}`;
    if (hasLanded) yield `${title} ended meanwhile`;
  }
}

function* handEditsStay({ mission, readResult }) {
  for (const [title, { byHand }] of mission.roles) {
    for (const path of byHand) {
      if (readResult(path) !== `${title}\n`) yield `${path} has ${JSON.stringify(readResult(path))}`;
    }
  }
}

function* finalChecksSettle({ mission: { definition }, report, events }) {
  const statuses = report?.proof.checks.map(({ status }) => status).join();
  const wanted = [...definition.tasks.flatMap(({ expectations }) => expectations.map(() => "passed")), "waived"].join();
  if (report?.status !== "completed" || statuses !== wanted)
    yield `the mission is ${report?.status}, and its final checks are ${statuses}`;
  const failures = events.filter(({ type }) => type === "mission:check:failed").length;
  if (failures !== 1) yield `they failed in ${failures} rounds`;
}

function eventsOf(events, { id }, wanted) {
  return events.filter(({ type, data }) => type === wanted && data.taskId === id);
}
