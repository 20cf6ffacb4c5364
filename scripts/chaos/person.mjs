// Plays the person who decides and steers. Each act has an idempotency key, and is sent again if its supervisor died.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { CAPS } from "./mission.mjs";

const POLL_MS = 25;
const MAX_DELAY_MS = 400;
const CAP_HOLD_MS = 1_000;
const MAX_HOLD_MS = 1_200;
/** For a request that was sent before its sender stopped to arrive. */
const SETTLE_MS = 100;

/** Starts what the person does about an event. What goes wrong with it is a mishap of the round. */
export function respond(round, { type, data }) {
  const title = round.titles.get(data.taskId);
  const steer = round.mission.roles.get(title)?.steer;
  const begin = (act) => act.catch((error) => round.isOver || round.mishaps.push(`${title}: ${error.message}`));
  if (type === "task:created" && steer) {
    return begin(steer(personFor(round, data.taskId)).then(() => round.steered.add(title)));
  }
  if (type === "approval:requested" && !steer) return begin((data.kind === "budget" ? raise : decide)(round, data));
}

async function decide(round, { approvalId: id, taskId }) {
  const { mission, titles, events } = round;
  const title = titles.get(taskId);
  const asked = events.filter(
    ({ type, data }) => type === "approval:requested" && data.taskId === taskId && data.kind !== "budget",
  ).length;
  const { decisions, group } = mission.roles.get(title);
  const verdict = decisions[asked - 1];
  if (!verdict) throw new Error(`it asks for an approval too many, ${id}`);
  if (verdict === "ignore") return;
  await until(round, () => mayDecide(round, title));
  if (!group) await hesitate(round);
  const words = verdict === "revise" ? { feedback: "Revise it." } : { note: "As discussed." };
  await insist(round, "approvals", verdict, { id, by: "chaos", ...words });
}

/** Holds back the tasks of a group, so that they queue together, or conflict in a fixed order. */
function mayDecide({ mission: { roles }, titles, events }, title) {
  const has = (wanted, of) =>
    events.some(({ type, data }) => type === wanted && data.kind !== "budget" && titles.get(data.taskId) === of);
  const { group, follows } = roles.get(title);
  if (follows) return has("merge:landed", follows);
  return !group || [...roles].every(([other, role]) => role.group !== group || has("approval:requested", other));
}

/** `raises` notes each before it is made: until then, the cap is certain to stand. */
async function raise(round, { approvalId: id, taskId, reason }) {
  const scope = /(task|mission)'s budget/.exec(reason)?.[1];
  // Time for the agents to overspend, if nothing stops them.
  await sleep(CAP_HOLD_MS);
  round.raises.push({ scope, taskId, at: performance.now() });
  const raising = insist(round, "approvals", "approve", { id, by: "chaos", budget: CAPS.raised });
  // Another task's raise may have released this one.
  await (scope === "mission" ? unlessRefused(raising) : raising);
}

/** What a role's `steer` can do to its task. */
function personFor(round, id) {
  const { events, titles, turns, random, killer } = round;
  const title = titles.get(id);
  const own = (wanted) =>
    events.filter(({ type, data }) => type === wanted && data.taskId === id).map(({ data }) => data);
  const stages = {
    working: () => turns.some((turn) => turn.title === title),
    checking: () => own("assessment:started").length > 0,
    asking: () => own("approval:requested").length > 0,
    done: () => own("task:transition").some(({ to }) => to === "done"),
  };
  async function act(verb, input) {
    const reply = await insist(round, "tasks", verb, { id, ...input });
    round.acts.push({ title, verb, at: performance.now() });
    return reply;
  }
  /** Notes a time in which the task must stand still. */
  async function hold({ mayLand } = {}) {
    await sleep(SETTLE_MS);
    const stop = { title, at: performance.now() };
    round.stops.push(stop);
    await sleep(random() * MAX_HOLD_MS);
    Object.assign(stop, { until: performance.now(), hasLanded: !mayLand && stages.done() });
  }
  return {
    act,
    pick: (...choices) => choices[Math.floor(random() * choices.length)],
    waitUntil: (stage) => until(round, stages[stage]).then(() => hesitate(round)),
    waitForMission: () => until(round, () => round.counts.has("mission:completed")),
    waitForSteering: (...others) =>
      until(round, () => others.every((other) => round.steered.has(other) || !round.mission.roles.has(other))),
    /** A task that has been approved may be landing or done by now, and then the pause or the resumption is refused. */
    async pause({ mayBeLate = false } = {}) {
      if (mayBeLate) await hesitate(round);
      const attempt = (verb) => (mayBeLate ? unlessRefused(act(verb)) : act(verb));
      if (!(await attempt("pause"))) return;
      await until(round, () => killer.runnersOf(title).length === 0);
      await hold({ mayLand: mayBeLate });
      await attempt("resume");
    },
    async takeOver(edit, handback) {
      const { folder } = await act("takeover");
      edit(folder);
      await hold();
      await act("handback", handback);
    },
    /** Steering withdraws a request, which the log may not show yet. */
    async approve() {
      for (let tried = 0; ; tried++) {
        await until(round, () => own("approval:requested").length > tried);
        const { approvalId } = own("approval:requested")[tried];
        if (await unlessRefused(insist(round, "approvals", "approve", { id: approvalId, by: "chaos" }))) return;
      }
    },
  };
}

async function insist(round, noun, verb, input) {
  const idempotencyKey = randomUUID();
  for (;;) {
    try {
      return await round.polpo[noun][verb](input, { idempotencyKey });
    } catch (error) {
      if (error.code !== "unreachable" || round.isOver)
        throw Object.assign(error, { message: `${verb} failed: ${error.message}` });
    }
    await sleep(POLL_MS);
  }
}

const unlessRefused = (act) => act.catch((error) => (error.code === "conflict" ? undefined : Promise.reject(error)));
const hesitate = ({ random }) => sleep(random() * MAX_DELAY_MS);

async function until(round, holds) {
  while (!holds()) {
    if (round.isOver) throw new Error("the round is over");
    await sleep(POLL_MS);
  }
}
