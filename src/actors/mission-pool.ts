import { type Actor, createActor, initialTransition, type Snapshot } from "xstate";
import type { MissionDefinition } from "../domain/definition.js";
import { childId, newId } from "../domain/ids.js";
import type { MissionRecord } from "../domain/mission.js";
import { holdsSlot, newTaskContext, type TaskRecord, type TaskSpec } from "../domain/task.js";
import { type MissionEvent, missionMachine } from "../machines/mission.js";
import type { Core } from "./core.js";
import { actorName } from "./task-pool.js";

const WAITING_SHOWN = 10;

/** Mission actors and their records. An active mission has an actor. */
export class MissionPool {
  readonly #core: Core;
  /** Unfinished missions, and those that ended since the last `prune`. */
  readonly #records = new Map<string, MissionRecord>();
  readonly #actors = new Map<string, Actor<typeof missionMachine>>();

  constructor(core: Core) {
    this.#core = core;
  }

  /** Reads the unfinished missions, and puts all their tasks on the board. */
  async load(): Promise<void> {
    for (const record of await this.#core.ports.store.live("missions")) {
      this.#records.set(record.id, record);
      for (const task of await this.tasksOf(record)) this.#core.board.remember(task);
    }
  }

  async find(id: string): Promise<MissionRecord | undefined> {
    return this.#records.get(id) ?? this.#core.ports.store.get("missions", id);
  }

  /** An active one, before a draft. */
  unfinishedNamed(name: string): MissionRecord | undefined {
    const named = [...this.#records.values()].filter((record) => record.definition.name === name);
    return named.find(({ status }) => status === "active") ?? named.find(({ status }) => status === "draft");
  }

  draftNamed(name: string): MissionRecord | undefined {
    return [...this.#records.values()].find(({ status, definition }) => status === "draft" && definition.name === name);
  }

  /** The mission with this id, if it waits for its time. */
  scheduled(id: string): MissionRecord | undefined {
    const record = this.#records.get(id);
    return record?.status === "scheduled" ? record : undefined;
  }

  isActive(id: string): boolean {
    return this.#records.get(id)?.status === "active";
  }

  hasUnconcluded(): boolean {
    const { board } = this.#core;
    return [...board.movedMissions].some((id) => this.isActive(id) && board.unfinishedOf(id).next().done);
  }

  async tasksOf(mission: MissionRecord): Promise<TaskRecord[]> {
    const records: TaskRecord[] = [];
    for (const [index, id] of mission.taskIds.entries()) {
      const record = (await this.#core.tasks.find(id)) ?? (await this.#replaceLost(mission, index, id));
      if (record) records.push(record);
    }
    return records;
  }

  create(definition: MissionDefinition): MissionRecord {
    const id = newId("m");
    const { name } = definition;
    const [initial] = initialTransition(missionMachine, { id, name });
    const snapshot = missionMachine.getPersistedSnapshot(initial) as unknown as MissionRecord["snapshot"];
    this.#core.writer.emit({ type: "mission:saved", data: { missionId: id, name } });
    return this.#save({
      id,
      status: "draft",
      createdAt: this.#core.ports.clock.now(),
      definition,
      taskIds: [],
      snapshot,
    });
  }

  schedule(draft: MissionRecord): MissionRecord {
    return this.#tell(this.#save(draft), "SCHEDULE");
  }

  execute(draft: MissionRecord): MissionRecord {
    const mission = this.#save({ ...draft, taskIds: draft.definition.tasks.map(() => newId("t")) });
    for (const spec of this.#specsOf(mission)) this.#core.tasks.create(spec);
    return this.#tell(mission, "EXECUTE");
  }

  enlist(missionId: string, taskId: string): void {
    const mission = this.#records.get(missionId);
    if (mission) this.#save({ ...mission, taskIds: [...mission.taskIds, taskId] });
  }

  abort(mission: MissionRecord): MissionRecord {
    const failure = { code: "cancelled", message: "Its mission was aborted." } as const;
    for (const task of [...this.#core.board.unfinishedOf(mission.id)])
      this.#core.tasks.tell(task, { type: "FAIL", failure });
    return this.#tell(mission, "ABORT");
  }

  /** For a mission whose tasks are all on the board, some of them revived. */
  reopen(mission: MissionRecord): void {
    this.#tell(mission, "RESUME");
  }

  remove({ id, taskIds, definition }: MissionRecord): void {
    for (const taskId of taskIds) this.#core.tasks.remove(taskId);
    this.#records.delete(id);
    this.#core.writer.remove("missions", id);
    this.#core.writer.emit({ type: "mission:deleted", data: { missionId: id, name: definition.name } });
  }

  /** Tells each active mission with a task that moved how its tasks stand. */
  report(): void {
    const { movedMissions } = this.#core.board;
    for (const id of movedMissions) {
      const mission = this.#records.get(id);
      if (mission?.status === "active") this.#tell(mission, "PROGRESS");
    }
    movedMissions.clear();
  }

  /** Call only while no operation runs. */
  prune(): void {
    if (!this.#core.writer.isIdle) return;
    for (const { id, endedAt } of this.#records.values()) if (endedAt !== undefined) this.#records.delete(id);
  }

  releaseAll(): void {
    for (const id of [...this.#actors.keys()]) this.#release(id);
  }

  #tell(given: MissionRecord, type: MissionEvent["type"]): MissionRecord {
    const { board, supervisor, ports } = this.#core;
    const mission = this.#records.get(given.id) ?? given;
    const waiting: string[] = [];
    for (const task of board.unfinishedOf(mission.id)) {
      if (!holdsSlot(task.status) && waiting.push(task.snapshot.context.spec.title) >= WAITING_SHOWN) break;
    }
    const child = this.#wake(mission);
    supervisor.send({ type: "TELL", child, event: { type, tally: board.tallyOf(mission.id), waiting } });
    const { value: status } = child.getSnapshot();
    // The tally alone is not worth a write: it is counted anew from the tasks.
    if (status === mission.status) return mission;
    const now = ports.clock.now();
    const snapshot = child.getPersistedSnapshot() as unknown as MissionRecord["snapshot"];
    if (status !== "active") this.#release(mission.id);
    if (status === "scheduled") return this.#save({ ...mission, status, snapshot });
    if (mission.status === "scheduled" && type === "ABORT")
      return this.#save({ ...mission, status, snapshot, endedAt: now });
    const times = { startedAt: mission.startedAt ?? now, endedAt: status === "active" ? undefined : now };
    return this.#save({ ...mission, status, snapshot, ...times });
  }

  #wake({ id, status, snapshot: stored }: MissionRecord): Actor<typeof missionMachine> {
    const running = this.#actors.get(id);
    if (running) return running;
    const { name } = stored.context;
    // The machine is flat and invokes nothing, so the status and the context, both validated, are its whole state.
    const snapshot = { ...stored, status: "active", value: status, children: {} } as unknown as Snapshot<unknown>;
    const options = { id: actorName({ id, title: name }, "mission"), parent: this.#core.supervisor, snapshot };
    const actor = createActor(missionMachine, { ...options, input: { id, name } });
    actor.on("*", (event) => this.#core.writer.emit(event));
    this.#actors.set(id, actor.start());
    return actor;
  }

  #release(id: string): void {
    const child = this.#actors.get(id);
    this.#actors.delete(id);
    if (child) this.#core.supervisor.send({ type: "RELEASE", child });
  }

  #save(record: MissionRecord): MissionRecord {
    this.#records.set(record.id, record);
    this.#core.writer.put({ collection: "missions", record });
    return record;
  }

  #specsOf({ id: missionId, definition, taskIds }: MissionRecord): TaskSpec[] {
    const idByTitle = new Map(definition.tasks.map(({ title }, index) => [title, taskIds[index] as string]));
    return definition.tasks.map((task, index) => ({
      ...task,
      id: taskIds[index] as string,
      missionId,
      assignTo: task.assignTo ?? this.#core.agent().name,
      dependsOn: task.dependsOn.map((title) => idByTitle.get(title) as string),
    }));
  }

  /** Only a task of the definition can be rebuilt. One that was added later is lost with its record. */
  async #replaceLost(mission: MissionRecord, index: number, id: string): Promise<TaskRecord | undefined> {
    const spec = this.#specsOf(mission)[index];
    if (!spec) return undefined;
    // Its old conversations stay readable, and a retry must not mistake one of them for its own.
    let session = 0;
    const first = { after: 0, limit: 1 };
    while ((await this.#core.ports.runs.transcript(childId(id, "s", session + 1), first)).length > 0) session++;
    await this.#core.writer.settled();
    if (!(await this.find(mission.id))) return undefined;
    const serials = { ...newTaskContext(spec).serials, session };
    const message =
      "Its stored record was damaged or missing, so what it had done is not known. Retry it to run it again.";
    return this.#core.tasks.replaceLost({ spec, serials }, { code: "damaged_state", message });
  }
}
