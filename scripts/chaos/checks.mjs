// What must hold of a round. Each check takes its evidence and the reference's, if its mission has one, and yields what is wrong.
import { isDeepStrictEqual } from "node:util";
import { tokenOf, toldTo, wasInterrupted } from "./agent.mjs";
import { REPOSITORY_CHECKS } from "./landings.mjs";
import { auditsOnce, booksAgree, capsHold, verdictsOnce } from "./spending.mjs";
import { STEERING_CHECKS } from "./steering-checks.mjs";

const CHECKS = {
  "the mission runs to its end": ({ mishaps }) => mishaps,
  "each ending is logged once": loggedOnce,
  "no tool call runs twice or is lost": effectsOnce,
  "no two runners hold one task": oneRunner,
  "only a runner's death or a person's stop repeats a turn, and only the one in flight": turnsOnce,
  "the ledger and the totals agree with the model server": booksAgree,
  "no process or temporary file is left": nothingLeft,
};

const REFERENCE_CHECKS = {
  "every task ends as it does with no kills": sameEnds,
  "each once-only event is logged once": announcedOnce,
  "no stored verdict is paid for again": verdictsOnce,
  "no stored audit is paid for again": auditsOnce,
  "each done task has the proof that its work calls for": provenAsPlanned,
  "a cap is overshot by at most one call for each caller": capsHold,
};

/** The newest link, and the file that it names. */
const LOCK_FILES = 2;
const TEMPORARY =
  /^(tmp|\.polpo\/(tmp|state\/((spool\/)?runs|scratch|snapshots\/(texts|writes|closed))))\/|\/snapshots\/[^/]*\.json$|\.tmp$/;
const COUNTED_EVENTS = /^(task:(created|fix|retry|question|answered)|approval:|assessment:audited)/;
/** The mission brings about each of these, and at most once for one task, gate, approval or cap. */
const ONCE_ONLY = [
  ...["task:created", "mission:executed", "approval:requested", "approval:resolved", "approval:timeout"],
  ...["quality:gate:passed", "quality:gate:failed", "budget:warning", "budget:exceeded"],
  ...["escalation:triggered", "escalation:human", "escalation:resolved", "sla:warning", "sla:violated", "sla:met"],
  ...["deadlock:detected", "deadlock:resolved", "deadlock:unresolvable"],
];

export function violationsOf(round, reference) {
  const { isolation, hasReference } = round.mission;
  const own = hasReference ? REFERENCE_CHECKS : STEERING_CHECKS;
  return Object.entries({ ...CHECKS, ...own, ...(isolation && REPOSITORY_CHECKS) }).flatMap(([rule, check]) =>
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

/** With isolation, the effects that a check reads are outside the tree, so only a check of the task's files fails before. */
function* provenAsPlanned({ mission: { roles, isolation }, tasks }) {
  for (const { title, status, proof } of tasks) {
    if (status !== "done") continue;
    const { oldTests, isTested = false } = roles.get(title);
    const got = { failedBefore: proof.failedBefore, oldTests: proof.oldTests?.outcome };
    yield* differences(title, got, { failedBefore: !isolation || isTested || oldTests !== undefined, oldTests });
  }
}

function outcomeOf({ tasks, turns, events }, title) {
  const task = tasks.find((one) => one.title === title);
  if (!task) return undefined;
  const { status, failure, verified, retries, fixAttempts, questionRounds, output, questions } = task;
  return {
    ends: failure?.code ?? status,
    why: failure?.code === "runner_error" || failure?.code === "internal_error" ? failure.message : undefined,
    counts: { verified, retries, fixAttempts, questionRounds, conversations: task.sessionIds.length },
    output,
    questions,
    verdicts: task.decisions.filter(({ kind }) => kind !== "budget").map(({ verdict }) => verdict),
    told: toldTo(title, turns),
    events: withoutBudgetApprovals(events)
      .filter(({ type, data }) => data.taskId === task.id && COUNTED_EVENTS.test(type))
      .map(({ type }) => type),
  };
}

/** Which tasks meet the mission's cap is a matter of timing. */
function withoutBudgetApprovals(events) {
  const ids = new Set(events.flatMap(({ data }) => (data.kind === "budget" ? data.approvalId : [])));
  return events.filter(({ data }) => !ids.has(data.approvalId));
}

function* announcedOnce(round, reference) {
  const [got, wanted] = [round, reference].map(announcements);
  for (const type of ONCE_ONLY) if (!round.events.some((event) => event.type === type)) yield `no ${type}`;
  for (const key of new Set([...got, ...wanted])) {
    const [times, usual] = [got, wanted].map((keys) => keys.filter((one) => one === key).length);
    if (times !== 1 || usual !== 1) yield `${key} is logged ${times} times, and ${usual} with no kills`;
  }
  for (const id of new Set(round.events.flatMap(({ data }) => data.approvalId ?? []))) {
    const count = (wantedType) =>
      round.events.filter(({ type, data }) => type === wantedType && data.approvalId === id).length;
    const [asked, resolved] = ["approval:requested", "approval:resolved"].map(count);
    if (asked > 1 || resolved !== 1) yield `${id} is requested ${asked} times and resolved ${resolved} times`;
  }
}

/** In words that hold no id, so that rounds compare. Approvals recur for a task, and are counted by their ids. */
function announcements({ events, tasks }) {
  return events
    .filter(({ type }) => ONCE_ONLY.includes(type) && !/^approval:re/.test(type))
    .map(({ type, data }) => {
      const subject = tasks.find(({ id }) => id === (data.taskId ?? data.id))?.title ?? "the mission";
      return [type, "of", subject, data.gate, data.cap?.tokens].filter(Boolean).join(" ");
    });
}

function* loggedOnce({ mission, tasks, events }) {
  for (const { id, title, status } of tasks) {
    const moves = events.filter(({ type, data }) => type === "task:transition" && data.taskId === id);
    const endings = moves.map(({ data }) => data.to).filter((to) => to === "done" || to === "failed");
    const wanted = mission.roles.get(title).reopened ? ["done", status] : [status];
    if (!isDeepStrictEqual(endings, wanted)) yield `${title} is ${status}, and the log has [${endings}]`;
  }
  const completions = events.filter(({ type }) => type === "mission:completed").length;
  if (completions !== mission.endings) yield `the mission completed ${completions} times`;
  const stray = events.findIndex(({ seq }, index) => seq !== index + 1);
  if (stray >= 0) yield `event ${stray + 1} has seq ${events[stray].seq}`;
}

function* effectsOnce({ mission, effects, turns }, reference) {
  const calls = turns.flatMap(({ request }) => request.messages.flatMap(({ toolCalls }) => toolCalls ?? []));
  const remembered = new Set(calls.map(tokenOf));
  const stepsOf = (lines = []) => ({ steps: lines.map((line) => line.split(" ")[0]) });
  for (const [title, lines] of effects) {
    for (const [index, line] of lines.entries()) {
      if (lines.indexOf(line) < index) yield `${title} ran "${line}" again`;
      if (!remembered.has(line.split(" ")[1])) yield `${title} ran "${line}", which no conversation holds`;
    }
    const { plan, asked } = mission.roles.get(title);
    const planned = [...plan, { step: asked }].flatMap(({ step }) => step ?? []);
    yield* differences(title, stepsOf(lines), stepsOf(reference ? reference.effects.get(title) : planned));
  }
}

function* oneRunner({ rivals, turns }) {
  for (const pair of rivals) yield `${pair} were alive together`;
  for (const { title, request, overlapped } of turns) {
    if (overlapped) yield `${title} sent a request while that for turn ${request.turn} was open`;
  }
}

/** Each repeat uses up one kill or stop of that task's runner, made after the turn before it was requested. */
function* turnsOnce(round) {
  const unused = new Set([...round.kills, ...round.stops]);
  for (const { title, at, request, earlier } of repeatedTurns(round)) {
    const reached = Math.max(...earlier.map((one) => one.request.turn));
    if (reached > request.turn) yield `${title} went back from turn ${reached} to ${request.turn}`;
    const since = earlier.findLast((one) => one.request.turn < request.turn)?.at ?? 0;
    const cause = [...unused].find((kill) => kill.title === title && kill.at > since && kill.at < at);
    if (!unused.delete(cause)) yield `${title} repeated turn ${request.turn} with no runner's death to explain it`;
  }
}

function* nothingLeft({ left }) {
  for (const { pid, command } of left.processes) yield `process ${pid}, ${command}`;
  yield* left.files.filter((path) => TEMPORARY.test(path));
  const locks = left.files.filter((path) => path.includes("/lock/"));
  if (locks.length > LOCK_FILES) yield `${locks.join(", ")}, where ${LOCK_FILES} would stay with no kills`;
}

function* differences(title, got, wanted) {
  for (const key of Object.keys(got)) {
    if (isDeepStrictEqual(got[key], wanted[key])) continue;
    yield `${title} has ${key} ${JSON.stringify(got[key])}, not ${JSON.stringify(wanted[key])}`;
  }
}
