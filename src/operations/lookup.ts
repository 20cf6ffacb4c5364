import type { MissionPool, Store, TaskIndex, TaskPool, Writer } from "../actors/parts.js";
import type { MissionRecord } from "../domain/missions/mission.js";
import type { PageQuery } from "../domain/ports/store.js";
import { noSuchText } from "../domain/refusals.js";
import type { Collection, RecordOf } from "../domain/storage/records.js";
import { titleOf } from "../domain/tasks/queries.js";
import type { TaskRecord } from "../domain/tasks/task.js";
import { PolpoError } from "../lib/errors.js";
import { nearest } from "../lib/suggest.js";
import { pagesOf } from "../stores/pages.js";

type Deps = { writer: Writer; taskIndex: TaskIndex; tasks: TaskPool; missions: MissionPool; store: Store };

const PAGE = 200;

/** Finds records by what a person calls them. */
export class Lookup {
  readonly #deps: Deps;

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** The task with this id; else the one unfinished task with this title; else the newest with it. */
  async task(ref: string, inMission?: string): Promise<TaskRecord> {
    if (inMission !== undefined) return this.#member(ref, inMission);
    const byId = await this.#deps.tasks.find(ref);
    if (byId) return byId;
    const live = this.#deps.taskIndex.liveRecords().filter((record) => titleOf(record) === ref);
    if (live.length > 1) {
      const ids = live.slice(0, 10).map((record) => record.id);
      throw new PolpoError(
        "ambiguous",
        `Several unfinished tasks are titled "${ref}". Name one by id: ${ids.join(", ")}.`,
      );
    }
    return live[0] ?? this.#newestNamed("tasks", ref, titleOf);
  }

  /** The mission with this id; else the newest with this name. */
  async mission(ref: string): Promise<MissionRecord> {
    const known = (await this.#deps.missions.find(ref)) ?? this.#deps.missions.unfinishedNamed(ref);
    return known ?? this.#newestNamed("missions", ref, (record) => record.definition.name);
  }

  /** The newest mission with this name that has started. */
  async lastStarted(name: string): Promise<MissionRecord | undefined> {
    for await (const record of this.each("missions", { order: "newest" }))
      if (record.definition.name === name && record.startedAt !== undefined) return record;
    return undefined;
  }

  /** Stored records, a page at a time, with everything staged so far. */
  async *each<C extends Collection>(collection: C, query: Omit<PageQuery, "limit">): AsyncGenerator<RecordOf<C>> {
    await this.#deps.writer.settled();
    for await (const page of pagesOf(this.#deps.store, collection, { ...query, limit: PAGE })) yield* page;
  }

  async #member(ref: string, missionRef: string): Promise<TaskRecord> {
    const members = await this.#deps.missions.tasksOf(await this.mission(missionRef));
    const member = members.find((record) => record.id === ref || titleOf(record) === ref);
    if (member) return member;
    throw new PolpoError("not_found", `"${missionRef}" has no task "${ref}". See \`polpo task list --mission\`.`);
  }

  async #newestNamed<C extends "tasks" | "missions">(
    collection: C,
    name: string,
    nameOf: (record: RecordOf<C>) => string,
  ): Promise<RecordOf<C>> {
    const recent: string[] = [];
    for await (const record of this.each(collection, { order: "newest" })) {
      if (nameOf(record) === name) return record;
      if (recent.length < PAGE) recent.push(nameOf(record));
    }
    const noun = collection === "tasks" ? "task" : "mission";
    const meant = nearest(name, recent);
    const hint = meant ? `Did you mean "${meant}"?` : `See \`polpo ${noun} list\`.`;
    throw new PolpoError("not_found", `${noSuchText(noun, name)} ${hint}`);
  }
}

export async function take<T>(items: AsyncIterable<T>, limit = Number.POSITIVE_INFINITY): Promise<T[]> {
  const taken: T[] = [];
  for await (const item of items) if (taken.push(item) >= limit) break;
  return taken;
}
