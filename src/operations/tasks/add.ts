import * as z from "zod";
import type { Budgets, Logger, MissionPool, TaskPool } from "../../actors/parts.js";
import { newId } from "../../domain/ids.js";
import { capOf, type MissionRecord } from "../../domain/missions/mission.js";
import { type TaskInput, teamOf } from "../../domain/tasks/definition.js";
import { taskSchema } from "../../domain/views.js";
import { PolpoError } from "../../lib/errors.js";
import { parseTask } from "../../services/input/mission.js";
import { defineOperation, missionRef } from "../define.js";
import type { Lookup } from "../lookup.js";
import { missionToAmend } from "../missions/amending.js";
import type { Views } from "../views/present.js";
import { storeAttachments } from "./attachments.js";
import { taskWarnings, type WarningDeps } from "./start-warnings.js";
import { type ValidationDeps, validateTasks } from "./validate.js";

type Deps = ValidationDeps &
  WarningDeps & {
    log: Logger;
    tasks: TaskPool;
    missions: MissionPool;
    budgets: Budgets;
    lookup: Lookup;
    views: Views;
  };

export const addOperation = defineOperation({
  summary: "Add a task, on its own or to a mission, which is active again if it had ended",
  effect: "write",
  creates: true,
  // The task's own fields are checked by `parseTask`, which explains mistakes as it does for a mission file.
  input: z.looseObject({ mission: missionRef.optional() }) as unknown as z.ZodType<
    { mission?: string },
    TaskInput & { mission?: string }
  >,
  output: taskSchema.extend({ warnings: z.array(z.string()) }),
  async handle(deps: Deps, { mission: ref, ...input }) {
    const { definition, warnings } = parseTask(input);
    const mission = ref === undefined ? undefined : await missionToAmend(deps, ref);
    const team = teamOf(mission?.definition ?? {});
    const agent = deps.agents.named(definition.assignTo, team);
    warnings.push(...(await validateTasks(deps, [definition], team, capOf(mission))));
    if (mission && deps.taskIndex.memberTitled(mission.id, definition.title)) {
      throw new PolpoError(
        "invalid_input",
        `"${ref}" already has a task titled "${definition.title}". Pick another, or follow that one up: \`polpo task reopen\`.`,
      );
    }
    const isolated = mission ? mission.isolated : deps.project.config.settings.isolation === "worktree" || undefined;
    const startWarnings = await taskWarnings(deps, definition, { isolated, missionId: mission?.id });
    const [stored = definition] = await storeAttachments(deps, [definition], team);
    const dependsOn: string[] = [];
    for (const name of definition.dependsOn) dependsOn.push(await dependencyId(deps, name, mission));
    await deps.tasks.index(dependsOn);
    const id = newId("t");
    const record = deps.tasks.create({
      ...stored,
      id,
      missionId: mission?.id,
      isolated,
      assignTo: agent.name,
      dependsOn,
    });
    if (mission) deps.missions.addTask(mission, id);
    for (const warning of startWarnings) deps.log.warn(warning, id);
    return { ...deps.views.task(record), warnings: [...warnings, ...startWarnings] };
  },
});

export async function dependencyId(
  deps: Pick<Deps, "taskIndex" | "lookup">,
  ref: string,
  mission: MissionRecord | undefined,
): Promise<string> {
  const member = mission && deps.taskIndex.memberTitled(mission.id, ref);
  if (member) return member;
  const record = await deps.lookup.task(ref);
  if (!mission || record.snapshot.context.spec.missionId === mission.id) return record.id;
  throw new PolpoError(
    "invalid_input",
    `"${ref}" is not in "${mission.definition.name}". Depend on one of its own tasks.`,
  );
}
