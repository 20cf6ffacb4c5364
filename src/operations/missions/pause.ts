import * as z from "zod";
import type { Writer } from "../../actors/parts.js";
import { type PausingDeps, pauseTask, unpauseTask } from "../../actors/tasks/pausing.js";
import type { MissionRecord } from "../../domain/missions/mission.js";
import { wasCancelledAlone } from "../../domain/tasks/display-status.js";
import { needsOf } from "../../domain/tasks/queries.js";
import type { TaskRecord } from "../../domain/tasks/task.js";
import { missionSchema } from "../../domain/views.js";
import { PolpoError } from "../../lib/errors.js";
import { groupBy } from "../../lib/lists.js";
import { defineOperation, missionRef } from "../define.js";
import type { RetryDeps } from "../tasks/retry.js";
import type { Views } from "../views/present.js";

type Deps = PausingDeps & RetryDeps & { writer: Writer; views: Views };

export const pauseMissionOperation = defineOperation({
  summary: "Pause a mission: its agents and its tasks' checks stop, and none of its tasks starts until it is resumed",
  effect: "write",
  forPeople: true,
  input: z.strictObject({ id: missionRef }),
  output: missionSchema,
  async handle(deps: Deps, { id }) {
    const mission = await deps.lookup.mission(id);
    const { id: missionId, status, definition } = mission;
    if (status !== "active") {
      const instead = {
        draft: "is a draft. It starts only with `polpo mission execute`",
        scheduled: "is scheduled. To keep it from starting: `polpo schedule pause`",
      }[status as string];
      const state = instead ?? `has ended. See how: \`polpo mission show ${missionId}\``;
      throw new PolpoError("conflict", `Only an active mission can be paused, and "${definition.name}" ${state}.`);
    }
    // The mission is marked last, so a kill between two commits leaves a pause that is plainly unfinished.
    for (const task of [...deps.taskIndex.unfinishedOf(missionId)]) await pauseTask(deps, task, "mission");
    if (!mission.isPaused) deps.writer.emit({ type: "mission:paused", data: { missionId, name: definition.name } });
    deps.missions.amend(missionId, { isPaused: true });
    return deps.views.mission(await deps.lookup.mission(missionId));
  },
});

/** Undoes `missions.pause`, and says whether there was one. A task that was paused by itself stays paused. */
export function unpauseMission(deps: Deps, { id: missionId, definition, isPaused }: MissionRecord): boolean {
  const paused = [...deps.taskIndex.unfinishedOf(missionId)].filter(
    (task) => task.snapshot.context.pause === "mission",
  );
  if (!isPaused && paused.length === 0) return false;
  for (const task of paused) unpauseTask(deps, task);
  deps.missions.amend(missionId, { isPaused: undefined });
  deps.writer.emit({ type: "mission:resumed", data: { missionId, name: definition.name } });
  return true;
}

/** The failed tasks that resuming a mission retries: not those that a person cancelled, nor any that needs one that is left. */
export function toResume(members: TaskRecord[], isChosen: (record: TaskRecord) => boolean = () => true): TaskRecord[] {
  const failed = members.filter(({ status }) => status === "failed");
  const dependants = groupBy(failed, ({ snapshot }) => needsOf(snapshot.context));
  const isLeft = (record: TaskRecord) => wasCancelledAlone(record.snapshot.context.lastFailure) || !isChosen(record);
  const left = new Set(failed.filter(isLeft).map(({ id }) => id));
  // A Set's iterator also visits what is added meanwhile.
  for (const id of left) for (const dependant of dependants.get(id) ?? []) left.add(dependant.id);
  return failed.filter(({ id }) => !left.has(id));
}
