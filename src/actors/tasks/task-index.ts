import { finalChecksOf } from "../../domain/missions/final-checks.js";
import { emptyTally, type Tally } from "../../domain/missions/mission.js";
import { isJudged, scoreOf } from "../../domain/review/assessment.js";
import { addSpent, NOTHING_SPENT, type Spent } from "../../domain/spend/allowance.js";
import { addUsage, NO_USAGE, type Usage } from "../../domain/spend/usage.js";
import type { Blocker } from "../../domain/tasks/deadlock.js";
import { type Counts, countsOf, type DisplayStatus, displayStatusOf } from "../../domain/tasks/display-status.js";
import { isPaused, needsOf } from "../../domain/tasks/queries.js";
import { hasEnded, holdsSlot, type TaskContext, type TaskRecord, type TaskStatus } from "../../domain/tasks/task.js";
import { isHeld, isRecovering } from "../../machines/task/state.js";

/** What others need to know of a task, kept after its record has left memory. */
export interface Entry extends Blocker {
  status: TaskStatus;
  displayStatus: DisplayStatus;
  missionId?: string;
  isJudged?: boolean;
  score?: number;
  spent?: Spent;
  usage?: Usage;
  hasFinalChecks?: boolean;
  /** The embedder's expectation types among those. */
  finalTypes?: string[];
  declinedRound?: number;
  /** Changes with its work: the commit that it last landed as, or else the count of its runs. */
  version?: string | number;
}

interface Members {
  tally: Tally;
  counts: Counts;
  idByTitle: Map<string, string>;
  live: Set<string>;
  withSideEffects: number;
  spent: Spent;
}

/**
 * An index of the unfinished tasks and of the finished ones that they or their missions depend on. It is kept
 * up as tasks move, so that a round of duties costs nothing for tasks that only wait.
 */
export class TaskIndex {
  readonly liveTally: Tally = emptyTally();
  readonly liveCounts: Counts = countsOf();
  /** The tasks that were cancelled or rejected. It has all that are stored once `hasAllStopped` is set. */
  readonly stopped = new Map<string, "cancelled" | "rejected">();
  hasAllStopped = false;
  /** Missions with a task that moved since they were last told. */
  readonly movedMissions = new Set<string>();
  /** Every variable that an unfinished task in this task index has been granted. */
  readonly grantedEnv = new Set<string>();
  /** Whether the stored tasks have been read into it. */
  isLoaded = false;
  /** The task that last got a slot in the project's own folder, if this supervisor gave it. */
  lastInFolder: string | undefined;
  readonly #live = new Map<string, TaskRecord>();
  readonly #entries = new Map<string, Entry>();
  readonly #missions = new Map<string, Members>();
  /** The unfinished tasks that depend on each task. */
  readonly #dependants = new Map<string, Set<string>>();
  readonly #groups = {
    ready: new Set<string>(),
    blocked: new Set<string>(),
    inProgress: new Set<string>(),
    awaiting: new Set<string>(),
    recovering: new Set<string>(),
    takenOver: new Set<string>(),
  };
  /** Unfinished, with a deadline that has not passed. */
  readonly #timed = new Set<string>();
  #pruneAt = 1000;

  /** Takes a task's latest record. */
  place(record: TaskRecord): void {
    const { id, status } = record;
    const { context } = record.snapshot;
    const { spec } = context;
    const [before, earlier] = [this.#entries.get(id), this.#live.get(id)];
    const isLive = !hasEnded(status);
    if (isLive) this.#live.set(id, record);
    else this.#live.delete(id);
    if (isLive) for (const name of context.grantedEnv) this.grantedEnv.add(name);
    if (isLive && spec.deadline !== undefined && record.sla !== "violated") this.#timed.add(id);
    else this.#timed.delete(id);

    const entry = entryOf(record);
    if (before) this.#count(before, -1);
    this.#entries.set(id, entry);
    this.#count(entry, 1);
    const { displayStatus } = entry;
    if (displayStatus === "cancelled" || displayStatus === "rejected") this.stopped.set(id, displayStatus);
    else this.stopped.delete(id);
    const neededBefore = earlier?.snapshot.context.spec.dependsOn ?? spec.dependsOn;
    const isRewired = neededBefore !== spec.dependsOn && String(neededBefore) !== String(spec.dependsOn);
    if (isRewired) for (const dependency of neededBefore) this.#link(dependency, id, false);
    if (!isRewired && before?.status === status && (!earlier || groupOf(earlier) === groupOf(record))) return;

    if (spec.missionId) this.movedMissions.add(spec.missionId);
    this.#sort(id);
    const needs = new Set(isLive ? needsOf(context) : []);
    for (const dependency of spec.dependsOn) this.#link(dependency, id, needs.has(dependency));
    if (before && hasEnded(before.status) === hasEnded(status)) return;
    for (const dependant of this.#dependants.get(id) ?? []) this.#sort(dependant);
  }

  /** Takes a record read from the store, unless it knows the task already, and perhaps better. */
  remember(record: TaskRecord): void {
    if (!this.#entries.has(record.id)) this.place(record);
  }

  /** Drops a finished task. */
  forget(id: string): void {
    const entry = this.#entries.get(id);
    if (entry) this.#count(entry, -1);
    this.#entries.delete(id);
  }

  /** Drops finished tasks that nothing needs, each time the index has doubled. */
  prune(isActive: (missionId: string) => boolean): void {
    if (this.#entries.size < this.#pruneAt) return;
    for (const { id, status, missionId } of this.#entries.values()) {
      if (hasEnded(status) && !this.hasDependants(id) && !(missionId && isActive(missionId))) this.forget(id);
    }
    this.#pruneAt = 1000 + 2 * this.#entries.size;
  }

  knows(id: string): boolean {
    return this.#entries.has(id);
  }

  record(id: string): TaskRecord | undefined {
    return this.#live.get(id);
  }

  liveRecords(): TaskRecord[] {
    return [...this.#live.values()];
  }

  /** Pending with every dependency done, or resumed in the midst of its review. It needs only a slot. */
  ready(): TaskRecord[] {
    return this.#records(this.#groups.ready);
  }

  /** Pending on a dependency that failed. */
  blocked(): TaskRecord[] {
    return this.#records(this.#groups.blocked);
  }

  /** Holding a slot, or waiting to land. */
  inProgress(): TaskRecord[] {
    return this.#records(this.#groups.inProgress);
  }

  /** The ids of the runs that tasks in progress own. */
  ownedRuns(): Set<string> {
    return new Set(this.inProgress().flatMap((record) => record.snapshot.context.run?.id ?? []));
  }

  awaiting(): TaskRecord[] {
    return this.#records(this.#groups.awaiting);
  }

  /** Pending, while the orchestrator's model decides about it. */
  recovering(): TaskRecord[] {
    return this.#records(this.#groups.recovering);
  }

  takenOver(): TaskRecord[] {
    return this.#records(this.#groups.takenOver);
  }

  timed(): TaskRecord[] {
    return this.#records(this.#timed);
  }

  mostPressing(limit: number): TaskRecord[] {
    const ids = new Set<string>();
    for (const group of [
      this.#groups.awaiting,
      this.#groups.takenOver,
      this.#groups.inProgress,
      this.#groups.ready,
      this.#live.keys(),
    ]) {
      for (const id of group) {
        if (ids.size >= limit) break;
        ids.add(id);
      }
    }
    return this.#records(ids);
  }

  /** A dependency that is gone from the store counts as failed. */
  dependenciesOf(task: TaskContext): Entry[] {
    return needsOf(task).map((id) => this.entry(id));
  }

  blockersOf(task: TaskContext): Blocker[] {
    const failed = this.dependenciesOf(task).filter(({ status }) => status === "failed");
    return failed.map(({ id, title, failure, sideEffects, displayStatus }) => ({
      id,
      title,
      failure,
      sideEffects,
      isStopped: displayStatus !== "failed",
    }));
  }

  entry(id: string): Entry {
    return this.#entries.get(id) ?? lost(id);
  }

  spentBy(missionId: string): Spent {
    return this.#missions.get(missionId)?.spent ?? NOTHING_SPENT;
  }

  hasSideEffects(missionId: string): boolean {
    return (this.#missions.get(missionId)?.withSideEffects ?? 0) > 0;
  }

  hasDependants(id: string): boolean {
    return this.#dependants.has(id);
  }

  tallyOf(missionId: string): Tally {
    return { ...(this.#missions.get(missionId)?.tally ?? emptyTally()) };
  }

  /** Undefined for a mission whose tasks it does not have. */
  countsOf(missionId: string): Counts | undefined {
    const counts = this.#missions.get(missionId)?.counts;
    return counts && { ...counts };
  }

  usageOf(taskIds: string[]): Usage {
    return taskIds.reduce((sum, id) => addUsage(sum, this.entry(id).usage ?? NO_USAGE), NO_USAGE);
  }

  memberTitled(missionId: string, title: string): string | undefined {
    return this.#missions.get(missionId)?.idByTitle.get(title);
  }

  *unfinishedOf(missionId: string): Generator<TaskRecord> {
    for (const id of this.#missions.get(missionId)?.live ?? []) yield* this.#records([id]);
  }

  #records(ids: Iterable<string>): TaskRecord[] {
    return [...ids].flatMap((id) => this.#live.get(id) ?? []);
  }

  #sort(id: string): void {
    for (const group of Object.values(this.#groups)) group.delete(id);
    const record = this.#live.get(id);
    if (!record) return;
    const group = groupOf(record);
    if (group === "paused") return;
    if (group !== "waiting") this.#groups[group].add(id);
    else {
      const dependencies = this.dependenciesOf(record.snapshot.context);
      if (dependencies.some(({ status }) => status === "failed")) this.#groups.blocked.add(id);
      else if (dependencies.every(({ status }) => status === "done")) this.#groups.ready.add(id);
    }
  }

  #link(dependency: string, dependant: string, linked: boolean): void {
    const dependants = this.#dependants.get(dependency) ?? new Set();
    if (linked) dependants.add(dependant);
    else dependants.delete(dependant);
    if (dependants.size > 0) this.#dependants.set(dependency, dependants);
    else if (this.#dependants.delete(dependency)) {
      // A quality gate waits for a failed task's last dependant, which may be outside the mission.
      const { status, missionId } = this.entry(dependency);
      if (status === "failed" && missionId) this.movedMissions.add(missionId);
    }
  }

  #count({ id, title, status, displayStatus, missionId, spent, sideEffects }: Entry, by: 1 | -1): void {
    if (!hasEnded(status)) this.liveTally[status] += by;
    if (!hasEnded(status)) this.liveCounts[displayStatus] += by;
    if (!missionId) return;
    const members = this.#missions.get(missionId) ?? {
      tally: emptyTally(),
      counts: countsOf(),
      idByTitle: new Map(),
      live: new Set(),
      withSideEffects: 0,
      spent: NOTHING_SPENT,
    };
    if (spent) members.spent = addSpent(members.spent, { tokens: by * spent.tokens, usd: by * spent.usd });
    if (sideEffects) members.withSideEffects += by;
    members.tally[status] += by;
    members.counts[displayStatus] += by;
    if (by > 0) members.idByTitle.set(title, id);
    else if (members.idByTitle.get(title) === id) members.idByTitle.delete(title);
    if (by > 0 && !hasEnded(status)) members.live.add(id);
    else members.live.delete(id);
    if (Object.values(members.tally).some(Boolean)) this.#missions.set(missionId, members);
    else this.#missions.delete(missionId);
  }
}

/** A paused task's request stays open. Whether a `waiting` one is ready or blocked is for its dependencies to say. */
function groupOf(
  record: TaskRecord,
): "awaiting" | "takenOver" | "paused" | "ready" | "inProgress" | "recovering" | "waiting" {
  const { context } = record.snapshot;
  if (record.status === "awaiting_approval") return "awaiting";
  if (context.takeover === "held") return "takenOver";
  if (isHeld(record)) return isPaused(context) ? "paused" : "ready";
  if (holdsSlot(record.status)) return "inProgress";
  return isRecovering(record) ? "recovering" : "waiting";
}

function entryOf({ id, status, snapshot: { context } }: TaskRecord): Entry {
  const { spec, lastFailure, spent } = context;
  const { title, missionId, sideEffects } = spec;
  const finalChecks = finalChecksOf(spec);
  const failure =
    status === "failed" && lastFailure ? { code: lastFailure.code, message: lastFailure.message } : undefined;
  return {
    id,
    title,
    status,
    displayStatus: displayStatusOf(status, context),
    usage: context.usage,
    missionId,
    failure,
    sideEffects,
    spent,
    isJudged: isJudged(spec),
    score: scoreOf(context),
    hasFinalChecks: finalChecks.length > 0,
    finalTypes: finalChecks.flatMap((check) => (check.type === "custom" ? check.name : [])),
    declinedRound: context.declinedRound,
    version: context.landing?.commit ?? context.counters.run,
  };
}

function lost(id: string): Entry {
  return {
    id,
    title: id,
    status: "failed",
    displayStatus: "failed",
    failure: { code: "damaged_state", message: "Its record is gone." },
  };
}
