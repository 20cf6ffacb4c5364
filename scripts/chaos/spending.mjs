// What must hold of the money: the model server's log against the ledger, the totals, the verdicts and the caps.
import { isAudit, isJudge } from "./agent.mjs";
import { CAPS, SETTINGS } from "./mission.mjs";

/** The most that can call at once. The mission's are its agents and one panel of judges. */
const CALLERS = { task: 1, mission: SETTINGS.maxConcurrency + SETTINGS.reviewers };

/** A verdict that is not in the final review was paid for again. */
export function* verdictsOnce({ mission, tasks, calls, stored, kills }) {
  const isJudged = ({ title }) => mission.roles.get(title).checks?.some(({ type }) => type === "llm_review");
  for (const { title, checks } of tasks.filter(isJudged)) {
    const verdicts = checks.flatMap(({ scores }) => scores?.[0].verdicts ?? []);
    const kept = new Set(verdicts.map(({ reasoning }) => reasoning));
    if (kept.size !== SETTINGS.reviewers) yield `${title} has ${kept.size} distinct verdicts`;
    for (const call of calls.filter((one) => one.title === title && isJudge(one.request))) {
      const verdict = `verdict-${call.number}`;
      if (kept.has(verdict)) continue;
      if (stored.has(verdict)) yield `${title} had stored ${verdict}, and dropped it`;
      else if (!supervisorKill(call, kills)) yield `${title} dropped ${verdict} with no kill to explain it`;
    }
  }
}

/** Only a kill of the supervisor that asked loses an audit's verdict. */
export function* auditsOnce({ mission, tasks, events, calls, kills }) {
  for (const { id, title } of tasks) {
    const { audit } = mission.roles.get(title);
    if (audit && !audit("")) continue;
    const stored = events.filter(({ type, data }) => type === "assessment:audited" && data.taskId === id).length;
    const paid = calls.filter((call) => call.title === title && isAudit(call.request) && !supervisorKill(call, kills));
    if (paid.length > stored) yield `${title} paid for ${paid.length} audits, and stored ${stored}`;
  }
}

export function* booksAgree({ tasks, report, calls, ledger, kills, stops }) {
  const unbooked = new Map(calls.map((call) => [call.tokens, call]));
  for (const { tokens, usd, taskId } of ledger) {
    const call = unbooked.get(tokens);
    const title = tasks.find(({ id }) => id === taskId)?.title;
    if (!unbooked.delete(tokens)) yield `the entry of ${tokens} tokens is booked twice, or was never served`;
    else if (!isSameSum(usd, call.usd)) yield `call ${call.number} cost $${call.usd}, and is booked at $${usd}`;
    else if (title !== (call.title ?? title) || !title)
      yield `call ${call.number} of ${call.title} is booked to ${title}`;
  }
  const unused = new Set([...kills, ...stops]);
  for (const call of unbooked.values()) {
    const next = calls.find(
      ({ title, at, request }) => title === call.title && at > call.at && request.model === "coder",
    );
    const last = calls.findLast(({ title, at }) => title === call.title && at < call.at);
    // A request may arrive just after its sender's death. A runner has one call in flight, so a kill explains one.
    const cause = [...unused].find(
      ({ title, at }) => title === call.title && at > (last?.at ?? 0) && at < (next?.at ?? Infinity),
    );
    const stop = stops.find(({ title, at }) => title === call.title && at > call.at && at < (next?.at ?? Infinity));
    const isExplained =
      call.request.model === "brain" ? supervisorKill(call, kills) || unused.delete(stop) : unused.delete(cause);
    if (!isExplained) yield `call ${call.number} of ${call.title} is not booked, with no kill to explain it`;
  }
  for (const { id, title, usage } of tasks)
    yield* sameTotal(
      title,
      usage,
      ledger.filter(({ taskId }) => taskId === id),
    );
  yield* sameTotal("the mission", report?.usage, ledger);
}

/** Calls that a kill kept out of the ledger are left to `booksAgree`. */
export function* capsHold({ calls, ledger, raises }) {
  for (const [scope, callers] of Object.entries(CALLERS)) {
    const raise = raises.find((one) => one.scope === scope);
    if (!raise) {
      yield `nobody was asked to raise the ${scope}'s cap`;
      continue;
    }
    const booked = new Set(
      ledger.flatMap(({ taskId, tokens }) => (scope === "mission" || taskId === raise.taskId ? tokens : [])),
    );
    const before = calls.filter(({ at, tokens }) => at < raise.at && booked.has(tokens));
    const [spent, cap] = [sum(before, "tokens"), CAPS[scope].tokens];
    if (spent < cap) yield `the ${scope} was held at ${spent} of ${cap} tokens`;
    if (sum(before.slice(0, -callers), "tokens") >= cap) yield `the ${scope} spent ${spent} of ${cap} tokens`;
  }
}

function* sameTotal(name, usage, entries) {
  const [tokens, usd] = [sum(entries, "tokens"), sum(entries, "usd")];
  if (usage?.tokens === tokens && isSameSum(usage.usd, usd)) return;
  yield `${name} reports ${JSON.stringify(usage)}, and the ledger has ${JSON.stringify({ tokens, usd })}`;
}

/** A supervisor that loses its database drops its session, with the calls that it has in flight. */
const supervisorKill = (call, kills) =>
  kills.find(({ kind, pid, drops }) => (kind === "supervisor" ? pid : drops) === call.supervisor);
const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);
const isSameSum = (a, b) => Math.abs(a - b) < 1e-6;
