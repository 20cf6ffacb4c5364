// Where a mission's final checks run: in a checkout of the mission's own, or else in the project's folder.

import type { DueCheck } from "../../domain/missions/final-checks.js";
import type { MissionRecord } from "../../domain/missions/mission.js";
import type { BranchCommit } from "../../domain/ports/checkouts.js";
import { newTaskContext, type TaskContext, type TaskRecord } from "../../domain/tasks/task.js";
import { Bench } from "../effects/bench.js";
import type { MissionPool } from "./mission-pool.js";

export type BenchDeps = ConstructorParameters<typeof Bench>[0] & { missions: MissionPool };

export class FinalBench extends Bench {
  readonly #deps: BenchDeps;
  readonly #mission: MissionRecord;
  readonly #members: Map<string, TaskContext>;

  constructor(deps: BenchDeps, mission: MissionRecord, members: TaskRecord[], signal: AbortSignal) {
    // The final result must pass after a setup that has seen nothing else.
    const fresh = deps.project.config.settings.setup ? { mayReuse: false } : {};
    super(deps, { taskId: mission.id, signal, ...fresh }, (check) => this.ownerOf(check));
    this.#deps = deps;
    this.#mission = mission;
    this.#members = new Map(members.map(({ id, snapshot }) => [id, snapshot.context]));
  }

  /** The commits of the mission's branch, from the one that it started at to its tip. Empty without isolation. */
  async history(): Promise<BranchCommit[]> {
    const { id, isolated, branch, definition } = this.#mission;
    if (!isolated) return [];
    return this.#deps.checkouts.history({ id, name: definition.name, followsHead: false }, branch?.base);
  }

  /** A check has the variables and the sandbox of its task. The mission's own have those of its first agent. */
  ownerOf({ owners: [first] }: DueCheck): TaskContext {
    const [any] = this.#members.values();
    if (first) return this.#members.get(first.id) as TaskContext;
    const { name: assignTo } = this.#deps.agents.named(undefined, this.#deps.missions.teamOf(this.#mission.id));
    const { spec } = any as TaskContext;
    return newTaskContext({ ...spec, assignTo, sideEffects: undefined, expectations: [] });
  }

  override async close(): Promise<void> {
    if (this.#mission.isolated) await super.close();
  }
}
