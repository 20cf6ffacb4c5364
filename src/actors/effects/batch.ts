// Lands the tasks of a merge queue together, on one run of their checks. Nothing is stored and no task's checkout moves until
// they all commit at once, so a batch that is cut off is simply made again. A batch never blames a task: what it cannot
// land goes on alone, and is judged there.

import { type DueCheck, dueChecks } from "../../domain/missions/final-checks.js";
import type { Commits } from "../../domain/ports/checkouts.js";
import { passingPart } from "../../domain/review/batch.js";
import { labelOf } from "../../domain/review/expectation.js";
import type { Merge } from "../../domain/review/work.js";
import { isSame } from "../../domain/tasks/edit.js";
import type { TaskContext } from "../../domain/tasks/task.js";
import { isDiskUnwritable, messageOf } from "../../lib/errors.js";
import { groupBy } from "../../lib/lists.js";
import { createKeyedMutex } from "../../lib/mutex.js";
import { oneLine, shortList } from "../../lib/text.js";
import { commitMessage } from "../../llm/prompts/commit-message.js";
import type { TaskEvent } from "../../machines/task/events.js";
import { batchCheckoutOf, batchOf } from "../tasks/merge-queue.js";
import { Bench, undefinedIfUncheckable } from "./bench.js";
import { type LandingDeps as Deps, landedMerge, uncovered } from "./land.js";
import { recentMessagesFor } from "./recent-messages.js";
import { filesWithSecrets } from "./secrets.js";
import { targetBranchOf } from "./workspace.js";

interface Member {
  task: TaskContext;
  /** Its work on top of that of the member before it. */
  merge: Merge;
  /** The landed tasks whose checks it must pass too. */
  others: TaskContext[];
}

/** An effect that was called off must have left the batch's checkout before the next one makes it anew. */
const mutex = createKeyedMutex();

/** Has the leader commit with as many of the queued tasks as pass. If this resolves before that, the leader goes on alone. */
export function checkBatch(deps: Deps, { spec: { id } }: TaskContext, signal: AbortSignal): Promise<void> {
  return mutex(id, async () => {
    try {
      while (!signal.aborted && (await tryBatch(deps, id, signal)) === "outdated");
    } catch (error) {
      if (signal.aborted || isDiskUnwritable(error)) throw error;
      // The cause may be another task's. It fails the task that meets it alone.
      deps.log.warn(`The queued tasks could not be checked together: ${oneLine(messageOf(error), 500)}`, id);
    }
  });
}

/**
 * Call it as a task stops being in progress. If it led a batch when its supervisor was killed, and was then cancelled, paused or
 * edited, no effect has run since to remove that batch's checkout. Never rejects.
 */
export async function dropBatchCheckout(deps: Deps, { spec, changes }: TaskContext): Promise<void> {
  if (!changes?.commits) return;
  await mutex(spec.id, async () => {
    await deps.workspaces.reapChecks();
    await deps.checkouts.drop(batchCheckoutOf(spec.id));
  }).catch((error) => deps.log.once("Removing a checkout for checks", error));
}

async function tryBatch(deps: Deps, leaderId: string, signal: AbortSignal): Promise<"outdated" | undefined> {
  const owners = new Map<string, TaskContext>();
  const ownerOf = (check: DueCheck) => owners.get(check.owners[0]?.id ?? "") as TaskContext;
  const bench = new Bench(deps, { taskId: batchCheckoutOf(leaderId), signal }, ownerOf);
  let passed: Awaited<ReturnType<typeof checkTogether>>;
  try {
    const members = await stack(deps, leaderId);
    const unfit = await unfitAmong(deps, members);
    signal.throwIfAborted();
    if (unfit.length > 0) return leaveOut(deps, unfit);
    if (members.length < 2) return undefined;
    for (const task of members.flatMap(({ task, others }) => [...others, task])) owners.set(task.spec.id, task);
    passed = await checkTogether(deps, bench, members);
  } finally {
    await bench.close();
  }
  return passed.members.length > 0 ? commit(deps, passed.members, passed.flaky, signal) : undefined;
}

/** Without those that conflict, and none at all if the leader does. */
async function stack(deps: Deps, leaderId: string): Promise<Member[]> {
  const tasks = batchOf(deps, leaderId).map(({ snapshot }) => snapshot.context);
  const [leader] = tasks;
  if (!leader || tasks.length < 2) return [];
  const recent = (await recentMessagesFor(deps, leader)) ?? [];
  const works = tasks.map((task) => {
    const message = deps.secrets.redactor.text(commitMessage(task, recent));
    return { ...commitsOf(task), taskId: task.spec.id, message };
  });
  const merges = await deps.checkouts.stack(targetBranchOf(deps, leader), works);
  const tip = merges.get(leaderId)?.onto;
  const [members, othersSince] = [[] as Member[], new Map<string, TaskContext[]>()];
  for (const task of tasks) {
    const [merge, { since }] = [merges.get(task.spec.id), commitsOf(task)];
    if (!merge || !tip) continue;
    const others = othersSince.get(since) ?? (await uncovered(deps, task, tip));
    othersSince.set(since, others);
    members.push({ task, merge, others });
  }
  return members;
}

/**
 * A secret is for the task's agent to remove, and a search would repeat the checks of a task with side effects.
 * Work that is on the branch already must not be stacked again.
 */
async function unfitAmong(deps: Deps, members: Member[]): Promise<Member[]> {
  const unfit: Member[] = [];
  for (const member of members) {
    const { task, others } = member;
    const hasSideEffects = others.some(({ spec }) => spec.sideEffects && spec.expectations.length > 0);
    const hasSecrets = async () => (await filesWithSecrets(deps, task.spec.id, commitsOf(task))).length > 0;
    if (hasSideEffects || (await landedMerge(deps, task)) || (await hasSecrets())) unfit.push(member);
  }
  return unfit;
}

/** The members that pass together, and the labels of the checks that were flaky, by their keys. */
async function checkTogether(deps: Deps, bench: Bench, members: Member[]) {
  const flaky = new Map<string, string>();
  const titles = members.map(({ task }) => `"${oneLine(task.spec.title, 80)}"`);
  if (checksOf(deps, members).length > 0)
    deps.log.info(`Checking ${members.length} queued tasks together: ${shortList(titles, 5)}.`);
  const commitAt = (size: number) => (members[size - 1] as Member).merge.commit;
  const { size, clashes } = await passingPart(
    {
      due: (size) => checksOf(deps, members.slice(0, size)),
      async holds(check, size) {
        const verdict = await bench.check(check, commitAt(size)).catch(undefinedIfUncheckable);
        if (verdict?.status === "flaky") flaky.set(check.key, oneLine(verdict.result.label, 300));
        return verdict !== undefined && verdict.status !== "failed";
      },
      passes: async (check, size) => (await bench.passes(check, commitAt(size)).catch(undefinedIfUncheckable)) === true,
    },
    members.length,
  );
  for (const label of flaky.values())
    deps.log.warn(`The check \`${oneLine(label, 100)}\` is flaky: it failed, then passed.`);
  for (const { index, check } of clashes) {
    const member = members[index] as Member;
    const label = oneLine(deps.secrets.redactor.text(labelOf(check.expectation)), 100);
    deps.log.info(`The batch fails \`${label}\` with its work, so it is checked alone.`, member.task.spec.id);
    tell(deps, member, { type: "LAND_ALONE", clashesWith: check.owners[0]?.id });
  }
  return { members: members.slice(0, size), flaky };
}

/** All commit or none, since each one's commit holds the work of those before it. */
async function commit(deps: Deps, members: Member[], flaky: Map<string, string>, signal: AbortSignal) {
  const edited: Member[] = [];
  for (const member of members) {
    const { spec, sessionId = "" } = member.task;
    if (!(await deps.checkouts.isUnedited(spec.id, sessionId))) edited.push(member);
  }
  signal.throwIfAborted();
  if (edited.length > 0) return leaveOut(deps, edited);

  const batch = { onto: (members[0] as Member).merge.onto, commit: (members.at(-1) as Member).merge.commit };
  const events = members.map((member): [Member, TaskEvent] => {
    const labels = checksOf(deps, [member]).flatMap(({ key }) => flaky.get(key) ?? []);
    return [member, { type: "COMMIT", merge: { ...member.merge, batch }, flaky: labels }];
  });
  const isReady = ([{ task }, event]: [Member, TaskEvent]) => {
    const record = deps.taskIndex.record(task.spec.id);
    if (!record || !deps.tasks.can(record, event)) return false;
    const { spec, changes } = record.snapshot.context;
    return isSame([spec, changes?.commits], [task.spec, commitsOf(task)]);
  };
  if (!events.every(isReady)) return "outdated";
  // With no `await` in between, these are stored together.
  for (const [member, event] of events) tell(deps, member, event);
  return undefined;
}

function leaveOut(deps: Deps, members: Member[]): "outdated" {
  for (const member of members) tell(deps, member, { type: "LAND_ALONE" });
  return "outdated";
}

function tell({ taskIndex, tasks }: Deps, { task }: Member, event: TaskEvent): void {
  const record = taskIndex.record(task.spec.id);
  if (record && tasks.can(record, event)) tasks.send(record, event);
}

/**
 * Each once for each environment, without judges. A member's own must all pass, also those that need not hold at its
 * mission's end.
 */
function checksOf(deps: Deps, members: Member[]): DueCheck[] {
  const own = members.map(({ task }) => ({
    ...task,
    spec: { ...task.spec, expectations: task.spec.expectations.map((check) => ({ ...check, final: true })) },
  }));
  const others = new Map(members.flatMap(({ others }) => others.map((task) => [task.spec.id, task] as const)));
  const groups = groupBy([...own, ...others.values()], (task) => [environmentOf(deps, task)]);
  return [...groups].flatMap(([environment, tasks]) => {
    const specs = tasks.map(({ spec }) => spec);
    return dueChecks({}, specs).map((check) => ({ ...check, key: `${check.key} ${environment}` }));
  });
}

/** One command may test more with other variables, in another sandbox or on another worker. */
function environmentOf({ agents }: Deps, task: TaskContext): string {
  const { agentSandbox } = agents.sandbox(task);
  return JSON.stringify([agents.passEnv(task).toSorted(), agentSandbox, agents.of(task.spec)?.workerLabel]);
}

function commitsOf({ changes }: TaskContext): Commits {
  return changes?.commits as Commits;
}
