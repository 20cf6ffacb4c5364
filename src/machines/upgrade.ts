// Stored format 1 to format 2. This file names the states of both formats itself, so a later change to the machine leaves it alone.
import * as z from "zod";
import { statePath } from "./task/state.js";

const fields = z.record(z.string(), z.unknown());
const oldContext = z.looseObject({
  serials: fields,
  limits: fields,
  merge: fields.optional(),
  run: fields.optional(),
  question: fields.optional(),
  approval: z.looseObject({ kind: z.string() }).optional(),
  resumeAt: z.string().optional(),
});
const oldTask = z.looseObject({
  snapshot: z.looseObject({
    value: z.unknown(),
    context: oldContext,
    children: z.record(z.string(), fields).optional(),
  }),
});
type OldContext = z.infer<typeof oldContext>;

/** The states that were only renamed. One that a task only passes through is never stored. */
const STATES: Record<string, string> = {
  "execution.reaping": "execution.crashed",
  "execution.setback": "execution.runFailed",
  "clarification.parking": "clarification.pausing",
  "review.reading": "review.classifying",
  "review.surveying": "review.diffing",
  "review.vetting": "review.runningHooks",
  "review.setback": "review.checksFailed",
  "review.landing.verifying": "review.landing.checkingMerge",
};
const EFFECTS: Record<string, string> = { survey: "diff", vet: "runHooks", verify: "checkMerge" };

/** A record of format 1 as format 2 stores it. Anything else, a damaged record included, is returned as it is. */
export function upgradeRecord(collection: string, record: unknown): unknown {
  const task = collection === "tasks" ? oldTask.safeParse(record).data : undefined;
  if (!task) return record;
  const { value, context, children = {} } = task.snapshot;
  const state = upgradeState(statePath(value).join("."), context);
  // A state invokes at most one effect, whose id holds the state's path. No `resuming` state invokes one.
  const effects = Object.values(state.includes(".resuming.") ? {} : children).map((child) => [
    `0.task.${state}`,
    { ...child, src: EFFECTS[String(child.src)] ?? child.src },
  ]);
  return {
    ...task,
    snapshot: {
      ...task.snapshot,
      value: valueAt(state.split(".")),
      context: upgradeContext(context),
      children: Object.fromEntries(effects),
    },
  };
}

/** Format 1 kept the place where a task goes on in `resumeAt` and two flags. Format 2 has a state for each. */
function upgradeState(state: string, context: OldContext): string {
  const point = resumePointOf(context);
  const kind = context.approval?.kind;
  if (state === "failed") return `failed.${/^at(Checks|Approval|Landing)$/.test(point) ? point : "atRun"}`;
  if (state === "awaiting_approval" && kind !== "budget") return `${state}.${kind}`;
  // Reviewed work met a cap only while a dependency's failure was being resolved. Its review is concluded once more.
  if (state === "awaiting_approval") return `${state}.budget.${point.replace(/Approval|Landing/, "Checks")}`;
  return point === "atRun" ? (STATES[state] ?? state) : `${state.split(".")[0]}.resuming.${point}`;
}

function resumePointOf({ resumeAt, question, wasVetted }: OldContext): string {
  if (resumeAt === "question") return question?.isAnnounced ? "atAnswer" : "atResult";
  if (resumeAt === "review") return wasVetted ? "atApproval" : "atChecks";
  return resumeAt === "landing" ? "atLanding" : resumeAt === "rewrite" ? "atRewrite" : "atRun";
}

function upgradeContext({ serials, limits, merge, run, question, restoreAsked, ...rest }: OldContext): unknown {
  const names = { setback: "lastFailure", survey: "changes", mail: "inbox", revivals: "dependantRetries" };
  // A choice about a failed dependency is not carried out for a task that resumes.
  const dropped = ["resumeAt", "wasVetted", "rerun", ...(rest.resumeAt ? ["resolution"] : [])];
  return {
    ...renamed(rest, names, dropped),
    counters: renamed(serials, { mail: "message" }),
    limits: renamed(limits, { isVetted: "hasCompletionHooks" }),
    ...(merge && { merge: renamed(merge, { strays: "untracked" }, ["landedSince"]) }),
    ...(run && { run: renamed(run, { remarkTurn: "interimTurn" }) }),
    ...(question && { question: renamed(question, {}, ["isAnnounced"]) }),
    ...(restoreAsked === true && { restoreRounds: 1 }),
  };
}

function renamed(object: Record<string, unknown>, names: Record<string, string>, dropped: string[] = []): object {
  const kept = Object.entries(object).filter(([key]) => !dropped.includes(key));
  return Object.fromEntries(kept.map(([key, value]) => [names[key] ?? key, value]));
}

function valueAt([name = "", ...inner]: string[]): unknown {
  return inner.length > 0 ? { [name]: valueAt(inner) } : name;
}
