// Finds the task that broke each failed final check, or why a person must decide about it.

import { type DueCheck, dueChecks, type FinalState, type Referral } from "../../domain/missions/final-checks.js";
import type { BranchCommit } from "../../domain/ports/checkouts.js";
import { checkedCommit } from "../../domain/review/work.js";
import type { TaskRecord } from "../../domain/tasks/task.js";
import { undefinedIfUncheckable } from "../effects/bench.js";
import { endOf, type FinalJob } from "./check-result.js";
import type { BenchDeps } from "./final-bench.js";

/** Each check gets one fix round, and a mission this many in all. After that, only a person starts another. */
const MAX_FIX_ROUNDS = 3;
/** One cause often fails many checks. Those that still fail afterwards are traced in the next round. */
const MAX_TRACED = 10;
/** Each costs a copy of the project's folder. */
const MAX_UNDONE = 8;

const FAILED_BEFORE = "It was failing before the mission started, so no task broke it.";

type Finding = { culprit: TaskRecord; forPerson?: string } | { culprit?: undefined; forPerson: string };

export async function traceFailures(deps: BenchDeps, job: FinalJob): Promise<Referral[]> {
  const { mission, members, bench } = job;
  const final = mission.snapshot.context.final as FinalState;
  const specs = members.map(({ snapshot }) => snapshot.context.spec);
  const due = new Map(dueChecks(mission.definition, specs).map((check) => [check.key, check]));
  const history = await bench.history();
  const upToChecked = history.slice(0, history.findIndex(({ commit }) => commit === final.commit) + 1 || undefined);

  const referrals = new Map<string, Referral>();
  const failed = final.results.filter(({ status }) => status === "failed");
  for (const { key, label, summary, output } of failed.slice(0, MAX_TRACED)) {
    const check = due.get(key) as DueCheck;
    const found = await (mission.isolated ? bisect(job, check, upToChecked) : undoEach(deps, job, check));
    const { id: taskId } = found.culprit ?? hostOf(check, members);
    const forPerson = found.culprit ? whyNoFixRound(found.culprit, key, final) : found.forPerson;
    const whose = check.owners[0] ? `a check of "${check.owners[0].title}"` : "the mission's own check";
    const broken = { key, label, summary, output, whose, expectation: check.expectation };
    // A task takes up one matter at a time, a fix round first. The next round brings back what is left.
    const held = referrals.get(taskId);
    if (held && held.forPerson === forPerson) held.checks.push(broken);
    else if (!held || forPerson === undefined) referrals.set(taskId, { taskId, checks: [broken], forPerson });
  }
  return [...referrals.values()];
}

/** Searches the branch for the commit at which the check went from passing to failing. */
async function bisect({ members, bench }: FinalJob, check: DueCheck, history: BranchCommit[]): Promise<Finding> {
  const owners = new Set(check.owners.map(({ id }) => id));
  const verified = new Set(
    members.flatMap(({ id, snapshot }) => (owners.has(id) ? checkedCommit(snapshot.context) : [])),
  );
  const lastVerified = history.findLastIndex(({ commit, taskId = "" }) => verified.has(commit) || owners.has(taskId));
  let [good, bad] = [Math.max(0, lastVerified), history.length - 1];
  const shortAt = (index: number) => history[index]?.commit.slice(0, 12);
  // The first try is of the commit that is taken to be good.
  for (let at = good, isFirst = true; isFirst || bad - good > 1; at = (good + bad) >> 1, isFirst = false) {
    const status =
      at === bad ? "failed" : await bench.check(check, history[at]?.commit).then(statusOf, undefinedIfUncheckable);
    if (!status) return { forPerson: `settings.setup fails on commit ${shortAt(at)}, so the cause was not traced.` };
    if (status === "flaky") return { forPerson: `It is flaky on commit ${shortAt(at)}, so no task is blamed.` };
    if (status === "passed") good = at;
    else if (!isFirst) bad = at;
    else if (lastVerified < 0) return { forPerson: FAILED_BEFORE };
    else return { forPerson: `It also fails in a fresh checkout of its own task's commit, ${shortAt(at)}.` };
  }
  const culprit = members.find(({ id }) => id === history[bad]?.taskId);
  return culprit
    ? { culprit }
    : { forPerson: `It fails since commit ${shortAt(bad)}, which no task of the mission made.` };
}

/** The project's folder has no commits to search. So the later tasks are undone in a copy, one at a time and newest first. */
async function undoEach(deps: BenchDeps, job: FinalJob, check: DueCheck): Promise<Finding> {
  const owners = new Set(check.owners.map(({ id }) => id));
  const newestFirst = job.members.toSorted((a, b) => endOf(b) - endOf(a));
  const later = newestFirst.slice(0, owners.size > 0 ? newestFirst.findIndex(({ id }) => owners.has(id)) : undefined);
  const suspects = later.filter(({ snapshot }) => !snapshot.context.spec.readOnly);
  const likeliest = suspects.find(hasChangedFiles) ?? suspects[0];
  if (!likeliest) return { forPerson: "No task has worked in the folder since it last passed." };
  if (owners.size > 0 && suspects.length === 1) return { culprit: likeliest };

  // A copy tells nothing unless the check fails there as it does in the folder.
  if ((await passesInCopy(deps, job, check, likeliest, "work")) !== false) return { culprit: likeliest };
  let isCertain = owners.size === 0 && suspects.length <= MAX_UNDONE;
  for (const suspect of suspects.filter(hasChangedFiles).slice(0, MAX_UNDONE)) {
    const passes = await passesInCopy(deps, job, check, suspect, "start");
    if (passes) return { culprit: suspect };
    if (passes === undefined) isCertain = false;
  }
  return isCertain
    ? { forPerson: "It also fails without any one task's changes, so no task is blamed." }
    : { culprit: likeliest };
}

async function passesInCopy(
  { agents, project, secrets, workspaces }: BenchDeps,
  { bench, signal }: FinalJob,
  check: DueCheck,
  { id: taskId }: TaskRecord,
  base: "start" | "work",
): Promise<boolean | undefined> {
  if (check.expectation.type === "custom") return undefined;
  const owner = bench.ownerOf(check);
  const { checkTimeout: timeoutMs } = project.config.settings;
  const env = agents.commandEnv(owner);
  const options = { taskId, env, ...agents.sandbox(owner), redact: secrets.values, timeoutMs, signal };
  const after = check.after.filter((earlier) => earlier.type !== "custom");
  return (await (await workspaces.open({ id: taskId })).checkOn({ base, take: [], after }, check.expectation, options))
    ?.passed;
}

function whyNoFixRound({ snapshot }: TaskRecord, key: string, final: FinalState): string | undefined {
  if (snapshot.context.spec.sideEffects)
    return "This task broke it, and has side effects, so it does not run again unasked.";
  if (final.fixed?.includes(key)) return "This task broke it, and the check has had its fix round.";
  const isSpent = (final.fixRounds ?? 0) >= MAX_FIX_ROUNDS;
  return isSpent ? `This task broke it, and the mission has had its ${MAX_FIX_ROUNDS} fix rounds.` : undefined;
}

/** Where no task is to blame, the decision waits on one whose agent could take it up: the check's own, or the last to end. */
function hostOf({ owners }: DueCheck, members: TaskRecord[]): TaskRecord {
  const rank = ({ id, snapshot: { context } }: TaskRecord) =>
    context.spec.sideEffects || context.spec.readOnly ? 0 : owners.some((owner) => owner.id === id) ? 2 : 1;
  return members.toSorted((a, b) => rank(b) - rank(a) || endOf(b) - endOf(a))[0] as TaskRecord;
}

function hasChangedFiles({ snapshot }: TaskRecord): boolean {
  return Object.values(snapshot.context.changes?.files ?? {}).some((paths) => paths.length > 0);
}

function statusOf({ status }: { status: string }): string {
  return status;
}
