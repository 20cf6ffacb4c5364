import { type Actor, createActor, type Snapshot } from "xstate";
import type { MissionRecord } from "../../domain/missions/mission.js";
import type { MissionEvent, missionMachine } from "../../machines/mission.js";
import { statePath } from "../../machines/task/state.js";
import type { Supervisor } from "../supervisor.js";
import { actorName } from "../tasks/task-pool.js";
import type { Writer } from "../writer.js";

export type MissionActorsDeps = { supervisor: Supervisor; writer: Writer; machine(): typeof missionMachine };

export type MissionActor = Actor<typeof missionMachine>;

/** The missions' running actors. It stores nothing: `MissionPool` does. */
export class MissionActors {
  readonly #deps: MissionActorsDeps;
  readonly #onEffectEnd: (id: string, actor: MissionActor) => void;
  readonly #actors = new Map<string, MissionActor>();
  #logic: typeof missionMachine | undefined;
  /** Whether an event is on its way from `tell`, whose caller then stores what came of it. */
  #isTelling = false;

  /** `onEffectEnd` hears of each move that no `tell` caused. */
  constructor(deps: MissionActorsDeps, onEffectEnd: (id: string, actor: MissionActor) => void) {
    this.#deps = deps;
    this.#onEffectEnd = onEffectEnd;
  }

  get(id: string): MissionActor | undefined {
    return this.#actors.get(id);
  }

  tell(child: MissionActor, event: MissionEvent): void {
    this.#isTelling = true;
    try {
      this.#deps.supervisor.send({ type: "TELL", child, event });
    } finally {
      this.#isTelling = false;
    }
  }

  /** The mission's actor, restored from its record if it has none. */
  wake({ id, status, snapshot: stored }: MissionRecord): MissionActor {
    const running = this.#actors.get(id);
    if (running) return running;
    const { name } = stored.context;
    // Only the final checks have effects. In any other state, the status and the context, both validated, are all there is.
    const isAtEnd = status === "active" && statePath(stored.value)[1] === "final";
    const state = isAtEnd ? {} : { value: status === "active" ? { active: "working" } : status, children: {} };
    const snapshot = { ...stored, status: "active", ...state } as unknown as Snapshot<unknown>;
    const options = { id: actorName({ id, title: name }, "mission"), parent: this.#deps.supervisor.actor, snapshot };
    this.#logic ??= this.#deps.machine();
    const actor = createActor(this.#logic, { ...options, input: { id, name } });
    actor.on("*", (event) => this.#deps.writer.emit(event));
    let seen = actor.getSnapshot();
    actor.subscribe((next) => {
      const hasEffectEnded = next !== seen && !this.#isTelling;
      seen = next;
      if (hasEffectEnded) this.#onEffectEnd(id, actor);
    });
    this.#actors.set(id, actor.start());
    return actor;
  }

  release(id: string): void {
    const child = this.#actors.get(id);
    this.#actors.delete(id);
    if (child) this.#deps.supervisor.send({ type: "RELEASE", child });
  }

  releaseAll(): void {
    for (const id of [...this.#actors.keys()]) this.release(id);
  }
}
