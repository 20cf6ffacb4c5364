import { initialTransition } from "xstate";
import { newId } from "../../domain/ids.js";
import { stillDecided, type Terms } from "../../domain/missions/difference.js";
import type { MissionRecord, MissionStatus } from "../../domain/missions/mission.js";
import type { GateVerdict } from "../../domain/missions/quality.js";
import type { Store } from "../../domain/ports/store.js";
import { addSpent, NOTHING_SPENT, type Spent } from "../../domain/spend/allowance.js";
import { addUsage, NO_USAGE, type Usage } from "../../domain/spend/usage.js";
import type { MissionDefinition } from "../../domain/tasks/definition.js";
import { MISSION_ABORTED } from "../../domain/tasks/display-status.js";
import type { TaskRecord } from "../../domain/tasks/task.js";
import { type Checked, type MissionEvent, missionMachine, type Progress } from "../../machines/mission.js";
import { statePath } from "../../machines/task/state.js";
import { announceStages } from "../tasks/deadlines.js";
import type { TaskIndex } from "../tasks/task-index.js";
import { refuseWhileLanding } from "../tasks/task-pool.js";
import { type MissionActor, MissionActors, type MissionActorsDeps } from "./mission-actors.js";
import { MissionIndex } from "./mission-index.js";
import { definedIdsOf, type MissionTasksDeps, progressOf, specsOf, tasksOf } from "./mission-tasks.js";
import { dueVerdicts } from "./quality-gates.js";

type Deps = MissionTasksDeps & MissionActorsDeps & { taskIndex: TaskIndex; store: Store };

type Command = MissionEvent extends infer Event ? (Event extends unknown ? Omit<Event, keyof Progress> : never) : never;

/** Every change to a mission's record. An active mission has an actor. */
export class MissionPool extends MissionIndex {
  readonly #deps: Deps;
  readonly #actors: MissionActors;

  constructor(deps: Deps) {
    super(deps);
    this.#deps = deps;
    this.#actors = new MissionActors(deps, (id, actor) => {
      const mission = this.records.get(id);
      if (!mission) return;
      this.#advance(mission, actor);
      deps.supervisor.wake();
    });
  }

  /** Puts the tasks of all unfinished missions in the task index. */
  async indexTasks(): Promise<void> {
    for (const record of this.records.values()) await this.indexMembers(record);
  }

  /** Restores the active missions' actors, so that an inspector also sees those in which nothing moves. */
  wakeAll(): void {
    for (const mission of this.active()) this.#actors.wake(mission);
  }

  /** Restores the actors of missions at their final checks, which runs their effects again. */
  wakeChecking(): void {
    for (const mission of this.in("active.final")) this.#actors.wake(mission);
  }

  /** Stops those effects. The records keep where each one stood. */
  releaseChecking(): void {
    for (const { id } of this.in("active.final")) this.#actors.release(id);
  }

  async tasksOf(mission: MissionRecord): Promise<TaskRecord[]> {
    return this.#deps.tasks.upToDate(await tasksOf(this.#deps, mission, () => this.find(mission.id)));
  }

  /** A new draft, or `draft` with this definition in place of its own. */
  create(definition: MissionDefinition, draft?: MissionRecord, source?: string): MissionRecord {
    const { id = newId("m"), createdAt = this.#deps.project.clock.now() } = draft ?? {};
    const { name, qualityThreshold: threshold } = definition;
    const [initial] = initialTransition(missionMachine, { id, name, threshold });
    const snapshot = missionMachine.getPersistedSnapshot(initial) as unknown as MissionRecord["snapshot"];
    this.#deps.writer.emit({ type: "mission:saved", data: { missionId: id, name } });
    return this.#save({ id, status: "draft", createdAt, definition, source, taskIds: [], snapshot });
  }

  schedule(draft: MissionRecord): MissionRecord {
    return this.tell(this.#save({ ...draft, source: undefined }), { type: "SCHEDULE" });
  }

  execute(draft: MissionRecord): MissionRecord {
    const isolated = this.#deps.project.config.settings.isolation === "worktree" || undefined;
    const taskIds = draft.definition.tasks.map(() => newId("t"));
    const mission = this.#save({ ...draft, source: undefined, isolated, taskIds });
    for (const spec of specsOf(this.#deps.project, mission)) this.#deps.tasks.create(spec);
    return this.tell(mission, { type: "EXECUTE" });
  }

  /** For a mission whose tasks are all in the task index. One that has ended is active again. */
  addTask(given: MissionRecord, taskId: string): void {
    const mission = this.#latest(given);
    this.amended(this.#save({ ...mission, taskIds: [...mission.taskIds, taskId] }));
  }

  removeTask(given: MissionRecord, taskId: string): void {
    const mission = this.#latest(given);
    const taskIds = mission.taskIds.filter((id) => id !== taskId);
    this.amended(this.#save({ ...mission, taskIds, definedIds: definedIdsOf(mission) }));
  }

  /** Keeps what a task that is removed from it has used. */
  bookRemoved(given: MissionRecord, { usage, spent = NOTHING_SPENT }: { usage: Usage; spent?: Spent }): void {
    const { removed = { usage: NO_USAGE, spent: NOTHING_SPENT }, ...mission } = this.#latest(given);
    this.#save({
      ...mission,
      removed: { usage: addUsage(removed.usage, usage), spent: addSpent(removed.spent, spent) },
    });
  }

  /** For a mission whose tasks have been made to fit its new definition. What was decided about terms that changed is forgotten. */
  redefine(given: MissionRecord, change: Pick<MissionRecord, "definition" | "definedIds" | "taskIds">): MissionRecord {
    const mission = this.#latest(given);
    const { terms, ...kept } = stillDecided(mission, change.definition);
    this.#deps.writer.emit({ type: "mission:saved", data: { missionId: mission.id, name: change.definition.name } });
    return this.amended(this.#save({ ...mission, ...change, ...kept }), terms);
  }

  /**
   * Tells a mission that its tasks or its branch have changed. It is active again if it had ended, and checks its result anew.
   * Its tasks must all be in the task index: see `indexMembers`.
   */
  amended(mission: MissionRecord, terms?: Terms): MissionRecord {
    const amended = this.tell(mission, { type: "AMEND", terms });
    return mission.status === "active" ? amended : this.#save(this.#withDeadlineChecked(amended));
  }

  /** Puts a mission's tasks in the task index, as an active one needs them, and resolves with them. */
  async indexMembers(mission: MissionRecord): Promise<TaskRecord[]> {
    const members = await this.tasksOf(mission);
    for (const member of members) this.#deps.taskIndex.remember(member);
    return members;
  }

  /** Stores the results so far of a round of final checks, unless that round is over. */
  noteChecked(id: string, round: number | undefined, checked: Checked): void {
    const mission = this.records.get(id);
    if (mission && this.#actors.get(id)?.getSnapshot().context.final?.round === round)
      this.tell(mission, { type: "CHECKED", checked });
  }

  abort(mission: MissionRecord): MissionRecord {
    for (const task of this.#deps.taskIndex.unfinishedOf(mission.id)) refuseWhileLanding(task);
    const failure = MISSION_ABORTED;
    for (const task of [...this.#deps.taskIndex.unfinishedOf(mission.id)])
      this.#deps.tasks.send(task, { type: "FAIL", failure });
    return this.tell(mission, { type: "ABORT" });
  }

  /** For a mission whose tasks are all in the task index, some of them retried. */
  reopen(mission: MissionRecord, waiveGates = false): void {
    const reopened = this.tell(mission, { type: "RESUME", waiveGates });
    if (mission.status !== "active") this.#save(this.#withDeadlineChecked(reopened));
  }

  /** Changes what is recorded of an unfinished mission. */
  amend(
    id: string,
    change: Partial<Pick<MissionRecord, "budget" | "definition" | "branch" | "isPaused" | "passedCheckpoints">>,
  ): void {
    const mission = this.records.get(id);
    if (mission) this.#save({ ...mission, ...change });
  }

  /** The first `base` stays: it is where the mission's work begins. */
  noteBranch(id: string | undefined, name: string, base: string, from?: string): void {
    const mission = this.records.get(id ?? "");
    if (mission && mission.branch?.name !== name)
      this.#save({ ...mission, branch: { base, from, ...mission.branch, name } });
  }

  recordVerdict(id: string, verdict: GateVerdict): void {
    const mission = this.records.get(id);
    if (mission) this.tell(mission, { type: "GATE", verdict });
  }

  /** Announces what has become of the active missions' deadlines, and returns those that have just passed. */
  checkDeadlines(): string[] {
    return this.active().flatMap((mission) => {
      // One whose tasks have all ended is about to conclude, which settles its deadline.
      if (this.#deps.taskIndex.unfinishedOf(mission.id).next().done) return [];
      const checked = this.#withDeadlineChecked(mission);
      return checked !== mission && this.#save(checked).sla === "violated" ? mission.id : [];
    });
  }

  remove({ id, taskIds, definition }: MissionRecord): void {
    for (const taskId of taskIds) this.#deps.tasks.remove(taskId);
    this.records.delete(id);
    this.#deps.writer.remove("missions", id);
    this.#deps.writer.emit({ type: "mission:deleted", data: { missionId: id, name: definition.name } });
  }

  /** Tells each active mission with a task that moved how its tasks stand. One with a gate to decide waits for that. */
  report(): void {
    const { taskIndex } = this.#deps;
    const moved = this.moved();
    taskIndex.movedMissions.clear();
    for (const mission of moved) {
      if (dueVerdicts(taskIndex, mission).length === 0) this.tell(mission, { type: "PROGRESS" });
      else taskIndex.movedMissions.add(mission.id);
    }
  }

  /** Call only while no operation runs. */
  prune(): void {
    if (!this.#deps.writer.isIdle) return;
    for (const { id, endedAt } of this.records.values()) if (endedAt !== undefined) this.records.delete(id);
  }

  releaseAll(): void {
    this.#actors.releaseAll();
  }

  /** Sends an event, with how the mission's tasks stand, and returns the record after it. */
  tell(given: MissionRecord, command: Command): MissionRecord {
    const mission = this.#latest(given);
    const child = this.#actors.wake(mission);
    const before = child.getSnapshot().value;
    this.#actors.tell(child, { ...command, ...progressOf(this.#deps.taskIndex, mission) });
    // The tally alone is not worth a write: it is counted anew from the tasks.
    if (command.type === "PROGRESS" && child.getSnapshot().matches(before)) return mission;
    return this.#advance(mission, child);
  }

  #latest(given: MissionRecord): MissionRecord {
    return this.records.get(given.id) ?? given;
  }

  #advance(mission: MissionRecord, child: MissionActor): MissionRecord {
    const { project, supervisor } = this.#deps;
    const status = statePath(child.getSnapshot().value)[0] as MissionStatus;
    if (child.getSnapshot().matches({ active: { final: "queued" } })) supervisor.wake();
    const now = project.clock.now();
    const snapshot = child.getPersistedSnapshot() as unknown as MissionRecord["snapshot"];
    if (status !== "active") this.#actors.release(mission.id);
    if (status === "scheduled") return this.#save({ ...mission, status, snapshot });
    if (mission.status === "scheduled" && status === "cancelled")
      return this.#save({ ...mission, status, snapshot, endedAt: now });
    const times = { startedAt: mission.startedAt ?? now, endedAt: status === "active" ? undefined : now };
    const record = { ...mission, status, snapshot, ...times };
    return this.#save(status === "completed" ? this.#withDeadlineChecked(record) : record);
  }

  #withDeadlineChecked(mission: MissionRecord): MissionRecord {
    const {
      id: missionId,
      definition: { name, deadline },
      startedAt: since,
      sla: stage,
    } = mission;
    if (deadline === undefined || since === undefined) return mission;
    const sla = announceStages(
      this.#deps,
      { missionId, name },
      { deadline, since, stage },
      mission.status === "completed",
    );
    return sla === stage ? mission : { ...mission, sla };
  }

  #save(given: MissionRecord): MissionRecord {
    const record = given.isPaused && given.status !== "active" ? { ...given, isPaused: undefined } : given;
    this.records.set(record.id, record);
    this.#deps.writer.put({ collection: "missions", record });
    return record;
  }
}
