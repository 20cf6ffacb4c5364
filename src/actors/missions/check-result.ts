// Runs the checks of a mission's final result.

import { type DueCheck, dueChecks, type FinalResult, keyOf } from "../../domain/missions/final-checks.js";
import type { MissionRecord } from "../../domain/missions/mission.js";
import type { BranchCommit } from "../../domain/ports/checkouts.js";
import { labelOf } from "../../domain/review/expectation.js";
import { checkedCommit } from "../../domain/review/work.js";
import type { TaskRecord } from "../../domain/tasks/task.js";
import { oneLine } from "../../lib/text.js";
import type { Checked } from "../../machines/mission.js";
import type { TaskIndex } from "../tasks/task-index.js";
import type { Writer } from "../writer.js";
import type { BenchDeps, FinalBench } from "./final-bench.js";

export type CheckResultDeps = BenchDeps & { taskIndex: TaskIndex; writer: Writer };

export interface FinalJob {
  mission: MissionRecord;
  members: TaskRecord[];
  bench: FinalBench;
  signal: AbortSignal;
}

/** Each store rewrites the mission's whole record, so quick checks are stored together. */
const STORE_EVERY_MS = 1000;

/** Runs what is not known to pass on this very tree. The results so far are stored, so a restart goes on from there. */
export async function checkResult(deps: CheckResultDeps, { mission, members, bench }: FinalJob): Promise<Checked> {
  const { final } = mission.snapshot.context;
  const history = await bench.history();
  const { commit, tree = `round ${final?.round}` } = history.at(-1) ?? {};
  const stored = final?.tree === tree ? final.results : [];
  const known = new Map(stored.flatMap((one) => (["passed", "flaky"].includes(one.status) ? [[one.key, one]] : [])));
  const passed = passedAlready(deps, members, history);
  const waivers = new Map([
    ...(final?.waived ?? []).map((key) => [key, "a person"] as const),
    ...members.flatMap(({ snapshot }) => snapshot.context.waivers ?? []).map(({ key, by }) => [key, by] as const),
  ]);

  const results: FinalResult[] = [];
  let storedAt: number | undefined;
  for (const check of dueChecks(
    mission.definition,
    members.map(({ snapshot }) => snapshot.context.spec),
  )) {
    const { key } = check;
    const earlier = known.get(key);
    if (earlier) results.push(earlier);
    else if (passed.has(key)) results.push(resultOf(deps, check, "passed", "passed on this tree in a task's review"));
    else if (waivers.has(key)) results.push(resultOf(deps, check, "waived", `waived by ${waivers.get(key)}`));
    else {
      if (storedAt === undefined)
        deps.writer.emit({
          type: "mission:check:started",
          data: { missionId: mission.id, name: mission.definition.name },
        });
      storedAt ??= performance.now();
      const { status, result } = await bench.check(check, commit);
      const { summary, output, label } = result;
      if (status === "flaky") deps.log.warn(`The check \`${oneLine(label, 100)}\` is flaky: it failed, then passed.`);
      results.push({ ...resultOf(deps, check, status, summary), output: status === "passed" ? "" : output });
      if (performance.now() - storedAt < STORE_EVERY_MS) continue;
      deps.missions.noteChecked(mission.id, final?.round, { tree, commit, results: [...results] });
      storedAt = performance.now();
    }
  }
  return { tree, commit, results };
}

/** The keys of the checks that passed on the same tree, in a task's review or as it landed. */
function passedAlready({ taskIndex }: CheckResultDeps, members: TaskRecord[], history: BranchCommit[]): Set<string> {
  const sameTree = new Set(history.flatMap(({ commit, tree }) => (tree === history.at(-1)?.tree ? commit : [])));
  const isOnResult = (task: TaskRecord) => {
    const { context } = task.snapshot;
    if (context.spec.isolated) return sameTree.has(checkedCommit(context) ?? "");
    return taskIndex.lastInFolder === task.id && wasReviewedLast(task, members);
  };
  const checks = members.filter(isOnResult).flatMap(({ snapshot }) => snapshot.context.spec.expectations);
  return new Set(checks.flatMap((check) => (check.type === "llm_review" ? [] : keyOf(check))));
}

/** Whether its checks saw the folder as the mission leaves it. A review that was held, or one after a reopening that was called off, may not have run them. */
function wasReviewedLast(task: TaskRecord, members: TaskRecord[]): boolean {
  const statuses = task.history.map(({ status }) => status);
  const wasHeld = statuses.includes("awaiting_approval") || statuses.includes("failed");
  const { overlapped, wasDone } = task.snapshot.context;
  if (wasHeld || wasDone || overlapped || statuses.at(-2) !== "review") return false;
  return members.toSorted((a, b) => endOf(a) - endOf(b)).at(-1) === task;
}

export function endOf({ history }: TaskRecord): number {
  return history.at(-1)?.at ?? 0;
}

function resultOf(
  { secrets }: CheckResultDeps,
  { key, expectation, owners }: DueCheck,
  status: FinalResult["status"],
  summary: string,
): FinalResult {
  const label = secrets.redactor.text(labelOf(expectation));
  return { key, taskId: owners[0]?.id, type: expectation.type, label, status, summary, output: "" };
}
