// What must hold of a round. Each check takes its evidence and the reference's, and yields what is wrong.
import { isDeepStrictEqual } from "node:util";
import { tokenOf, wasInterrupted } from "./agent.mjs";

const CHECKS = {
  "the mission runs to its end": ({ mishaps }) => mishaps,
  "every task ends as it does with no kills": sameEnds,
  "each ending is logged once": loggedOnce,
  "no tool call runs twice or is lost": effectsOnce,
  "no two runners hold one task": oneRunner,
  "only a runner's death repeats a turn, and only the one in flight": turnsOnce,
  "no process or temporary file is left": nothingLeft,
};

const TEMPORARY = /^(tmp|\.polpo\/(tmp|state\/(runs|scratch)))\/|\.tmp$/;
const COUNTED_EVENTS = /^(task:(created|fix|retry|question|answered)|approval:)/;

export function violationsOf(round, reference) {
  return Object.entries(CHECKS).flatMap(([rule, check]) =>
    [...check(round, reference)].map((evidence) => `${rule}: ${evidence}`),
  );
}

/** The requests that ask for a turn which their conversation had reached before, each with the requests before it. */
export function repeatedTurns({ turns }) {
  return turns.flatMap((turn, index) => {
    const earlier = turns.slice(0, index).filter(({ request }) => request.first === turn.request.first);
    return earlier.some(({ request }) => request.turn >= turn.request.turn) ? { ...turn, earlier } : [];
  });
}

export function interruptedCalls({ turns }) {
  return new Set(turns.flatMap(({ request }) => request.messages.filter(wasInterrupted).map((one) => one.toolCallId)));
}

function* sameEnds(round, reference) {
  for (const [title, { ends }] of round.mission.roles) {
    const [got, wanted] = [round, reference].map((one) => outcomeOf(one, title));
    if (got?.ends !== ends) yield `${title} ended as ${got?.ends}, not ${ends} ${got?.why ?? ""}`;
    else yield* differences(title, got, wanted);
  }
}

function outcomeOf({ tasks, turns, events }, title) {
  const task = tasks.find((one) => one.title === title);
  if (!task) return undefined;
  const { status, failure, verified, retries, fixAttempts, questionRounds, output, questions } = task;
  const messages = turns.findLast((turn) => turn.title === title)?.request.messages ?? [];
  const isMail = ({ role }, index) =>
    index > 0 && (role === "user" || messages[index - 1].toolCalls?.[0].name === "ask");
  return {
    ends: failure?.code ?? status,
    why: failure?.code === "runner_error" || failure?.code === "internal_error" ? failure.message : undefined,
    counts: { verified, retries, fixAttempts, questionRounds, conversations: task.sessionIds.length },
    output,
    questions,
    verdicts: task.decisions.map(({ verdict }) => verdict),
    told: messages.filter(isMail).map(({ text }) => text),
    events: events
      .filter(({ type, data }) => data.taskId === task.id && COUNTED_EVENTS.test(type))
      .map(({ type }) => type),
  };
}

function* loggedOnce({ tasks, events }) {
  for (const { id, title, status } of tasks) {
    const moves = events.filter(({ type, data }) => type === "task:transition" && data.taskId === id);
    const endings = moves.map(({ data }) => data.to).filter((to) => to === "done" || to === "failed");
    if (!isDeepStrictEqual(endings, [status])) yield `${title} is ${status}, and the log has [${endings}]`;
  }
  const completions = events.filter(({ type }) => type === "mission:completed").length;
  if (completions !== 1) yield `the mission completed ${completions} times`;
  const stray = events.findIndex(({ seq }, index) => seq !== index + 1);
  if (stray >= 0) yield `event ${stray + 1} has seq ${events[stray].seq}`;
}

function* effectsOnce({ effects, turns }, reference) {
  const calls = turns.flatMap(({ request }) => request.messages.flatMap(({ toolCalls }) => toolCalls ?? []));
  const remembered = new Set(calls.map(tokenOf));
  const stepsOf = (lines = []) => ({ steps: lines.map((line) => line.split(" ")[0]) });
  for (const [title, lines] of effects) {
    for (const [index, line] of lines.entries()) {
      if (lines.indexOf(line) < index) yield `${title} ran "${line}" again`;
      if (!remembered.has(line.split(" ")[1])) yield `${title} ran "${line}", which no conversation holds`;
    }
    yield* differences(title, stepsOf(lines), stepsOf(reference.effects.get(title)));
  }
}

function* oneRunner({ rivals, turns }) {
  for (const pair of rivals) yield `${pair} were alive together`;
  for (const { title, request, overlapped } of turns) {
    if (overlapped) yield `${title} sent a request while that for turn ${request.turn} was open`;
  }
}

/** Each repeat uses up one kill of that task's runner, made after the turn before it was requested. */
function* turnsOnce(round) {
  const unused = new Set(round.kills);
  for (const { title, at, request, earlier } of repeatedTurns(round)) {
    const reached = Math.max(...earlier.map((one) => one.request.turn));
    if (reached > request.turn) yield `${title} went back from turn ${reached} to ${request.turn}`;
    const since = earlier.findLast((one) => one.request.turn < request.turn)?.at ?? 0;
    const cause = [...unused].find((kill) => kill.title === title && kill.at > since && kill.at < at);
    if (!unused.delete(cause)) yield `${title} repeated turn ${request.turn} with no runner's death to explain it`;
  }
}

function* nothingLeft({ left }, reference) {
  for (const { pid, command } of left.processes) yield `process ${pid}, ${command}`;
  yield* left.files.filter((path) => TEMPORARY.test(path));
  const [locks, usual] = [left, reference.left].map(({ files }) => files.filter((path) => path.includes("/lock/")));
  if (locks.length > usual.length) yield `${locks.join(", ")}, where ${usual.length} would stay with no kills`;
}

function* differences(title, got, wanted) {
  for (const key of Object.keys(got)) {
    if (isDeepStrictEqual(got[key], wanted[key])) continue;
    yield `${title} has ${key} ${JSON.stringify(got[key])}, not ${JSON.stringify(wanted[key])}`;
  }
}
