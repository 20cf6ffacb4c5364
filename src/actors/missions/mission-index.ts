import type { Agent } from "../../domain/config/agent.js";
import type { Budget } from "../../domain/config/policy.js";
import { capOf, type MissionRecord } from "../../domain/missions/mission.js";
import type { Store } from "../../domain/ports/store.js";
import { addSpent, NOTHING_SPENT, type Spent } from "../../domain/spend/allowance.js";
import { teamOf } from "../../domain/tasks/definition.js";
import type { TaskSpec } from "../../domain/tasks/task.js";
import type { MissionState } from "../../machines/mission.js";
import { statePath } from "../../machines/task/state.js";
import type { TaskIndex } from "../tasks/task-index.js";
import type { MissionTasksDeps } from "./mission-tasks.js";
import { closedGate, dueVerdicts } from "./quality-gates.js";

type Deps = Pick<MissionTasksDeps, "project"> & { taskIndex: TaskIndex; store: Store };

/** The missions in memory, and what can be asked about them. Only `MissionPool` changes one. */
export class MissionIndex {
  readonly #deps: Deps;
  /** Unfinished missions, and those that ended since the last `prune`. */
  protected readonly records = new Map<string, MissionRecord>();

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** Reads the unfinished missions. */
  async load(): Promise<void> {
    for (const record of await this.#deps.store.live("missions")) this.records.set(record.id, record);
  }

  async find(id: string): Promise<MissionRecord | undefined> {
    const record = this.held(id) ?? (await this.#deps.store.get("missions", id));
    return this.held(id) ?? record;
  }

  /** Without asking the store: an unfinished mission, or one that has only just ended. */
  held(id: string): MissionRecord | undefined {
    return this.records.get(id);
  }

  /** An active one, before a draft. */
  unfinishedNamed(name: string): MissionRecord | undefined {
    const named = [...this.records.values()].filter((record) => record.definition.name === name);
    return named.find(({ status }) => status === "active") ?? named.find(({ status }) => status === "draft");
  }

  draftNamed(name: string): MissionRecord | undefined {
    return [...this.records.values()].find(({ status, definition }) => status === "draft" && definition.name === name);
  }

  /** The mission with this id, if it waits for its time. */
  scheduled(id: string): MissionRecord | undefined {
    const record = this.records.get(id);
    return record?.status === "scheduled" ? record : undefined;
  }

  isActive(id: string): boolean {
    return this.records.get(id)?.status === "active";
  }

  isPaused(id: string | undefined): boolean {
    return this.records.get(id ?? "")?.isPaused === true;
  }

  nameOf(id: string | undefined): string | undefined {
    return this.records.get(id ?? "")?.definition.name;
  }

  teamOf(id: string | undefined): Agent[] {
    return teamOf(this.records.get(id ?? "")?.definition ?? {});
  }

  capOf(id: string | undefined): Budget | undefined {
    return capOf(this.records.get(id ?? ""));
  }

  spentBy(id: string): Spent {
    return addSpent(this.#deps.taskIndex.spentBy(id), this.records.get(id)?.removed?.spent ?? NOTHING_SPENT);
  }

  /** The name of a quality gate that keeps the task from starting. */
  gateHolding({ missionId, title }: TaskSpec): string | undefined {
    const record = this.records.get(missionId ?? "");
    return record && closedGate(record, title);
  }

  active(): MissionRecord[] {
    return [...this.records.values()].filter(({ status }) => status === "active");
  }

  /** The active missions that are in one of these states, or inside one. */
  in(...states: MissionState[]): MissionRecord[] {
    return this.active().filter(({ snapshot }) =>
      states.some((state) => `${statePath(snapshot.value).join(".")}.`.startsWith(`${state}.`)),
    );
  }

  /** An embedder's expectation type that the mission's final checks need, and this process lacks. */
  lackedFor({ definition, taskIds }: MissionRecord): string | undefined {
    const own = definition.expectations?.flatMap((check) => (check.type === "custom" ? check.name : [])) ?? [];
    const types = [...own, ...taskIds.flatMap((id) => this.#deps.taskIndex.entry(id).finalTypes ?? [])];
    return types.find((name) => !this.#deps.project.extensions.expectationTypes.has(name));
  }

  /** Whether its final checks must not start: it is paused, or a person has taken over the folder that they run in. */
  waitsForPerson({ isPaused, isolated }: MissionRecord): boolean {
    const inHand = this.#deps.taskIndex.takenOver();
    return isPaused ?? (!isolated && inHand.some(({ snapshot }) => !snapshot.context.spec.isolated));
  }

  /** Whether this mission, or any, is at its final checks, and this process can run them. */
  isChecking(id?: string): boolean {
    return this.in("active.final").some(
      (mission) => mission.id === (id ?? mission.id) && !this.waitsForPerson(mission) && !this.lackedFor(mission),
    );
  }

  /** The active missions with a task that moved since they were last told. */
  moved(): MissionRecord[] {
    const records = [...this.#deps.taskIndex.movedMissions].flatMap((id) => this.records.get(id) ?? []);
    return records.filter(({ status }) => status === "active");
  }

  /** Whether this mission, or any, has a gate to decide or is about to end. */
  hasDecisionsDue(id?: string): boolean {
    const { taskIndex } = this.#deps;
    const isDue = (mission: MissionRecord) =>
      taskIndex.unfinishedOf(mission.id).next().done || dueVerdicts(taskIndex, mission).length > 0;
    return this.moved().some((mission) => mission.id === (id ?? mission.id) && isDue(mission));
  }
}
