// Which approval gates hold a task, and what may be said to each kind of approval.

import { allHold, type Condition } from "../config/condition.js";
import type { ApprovalGate } from "../config/policy.js";
import { scoreOf } from "../review/assessment.js";
import { isVerified } from "../review/outcome.js";
import { movedAt } from "../tasks/queries.js";
import type { TaskContext, TaskRecord } from "../tasks/task.js";
import { APPROVAL_KINDS } from "./kinds.js";

const DEFAULT_MAX_REVISIONS = 3;

/** The first gate that applies and is not yet passed. Automatic ones come first, so that nobody is asked in vain. */
export function nextGate(task: TaskContext, before: ApprovalGate["before"]): ApprovalGate | undefined {
  const due = task.limits.gates?.flatMap((gate) =>
    gate.before === before && !task.passedGates?.includes(gateKey(gate)) ? (asApplied(gate, task) ?? []) : [],
  );
  return due?.find((gate) => gate.require) ?? due?.[0];
}

/** An unknown cost may be any, so it selects the task. No work is rejected on that guess: a person decides instead. */
function asApplied(gate: ApprovalGate, task: TaskContext): ApprovalGate | undefined {
  const facts = factsOf(task);
  const known = gate.when?.filter((condition) => !comparesUnknownCost(condition, task));
  if (!allHold(known, facts)) return undefined;
  const isGuess = known?.length !== gate.when?.length;
  return isGuess && !allHold(gate.require, facts) ? { ...gate, require: undefined } : gate;
}

/** A sentence to append, if one of the conditions cannot be evaluated. Otherwise empty. */
export function unknownCostNote(conditions: Condition[] | undefined, task: TaskContext): string {
  return conditions?.some((condition) => comparesUnknownCost(condition, task))
    ? " The gate tests the task's cost, which is unknown, since a model has no price or an agent reported none."
    : "";
}

function comparesUnknownCost({ field, op }: Condition, { usage }: TaskContext): boolean {
  return field === "usage.usd" && op !== "exists" && usage.usd === null;
}

/** Names a gate in `passedGates`. Without a gate, it names the task's own `requireApproval`. */
export function gateKey(gate?: ApprovalGate): string {
  return gate ? `${gate.before}:${gate.name}` : "complete";
}

/** What conditions look at. */
export function factsOf(task: TaskContext): Record<string, unknown> {
  const { spec, retries, fixAttempts, usage } = task;
  return {
    title: spec.title,
    description: spec.description,
    agent: spec.assignTo,
    mission: task.limits.missionName,
    priority: spec.priority,
    sideEffects: spec.sideEffects ?? false,
    metadata: spec.metadata,
    retries,
    fixAttempts,
    verified: isVerified(task),
    score: scoreOf(task),
    files: [...task.filesCreated, ...task.filesEdited, ...Object.values(task.changes?.files ?? {}).flat()],
    usage,
  };
}

/** Why the pending approval cannot be sent back with feedback, if it cannot. */
export function revisionRefusal({ approval, decisions }: TaskContext): string | undefined {
  const whyNot = approval && APPROVAL_KINDS[approval.kind].whyNoSendBack;
  if (whyNot || !approval?.gate) return whyNot;
  const { name, maxRevisions = DEFAULT_MAX_REVISIONS } = approval.gate;
  const used = decisions.filter(({ gate, verdict }) => gate === name && verdict === "revised").length;
  return used < maxRevisions ? undefined : `The gate "${name}" allows ${maxRevisions} revisions, and they are used up.`;
}

/** When the pending approval was asked for. One gate may follow another with no change of status. */
export function requestedAt(record: TaskRecord): number {
  const decided = record.snapshot.context.decisions.at(-1)?.at;
  return Math.max(movedAt(record), decided ? Date.parse(decided) : 0);
}

export function expiresAt(record: TaskRecord): number | undefined {
  const { approval, pause, resumedAt = 0 } = record.snapshot.context;
  const timeout = approval?.gate?.timeout;
  return timeout === undefined || pause ? undefined : Math.max(requestedAt(record), resumedAt) + timeout;
}
