// What becomes of a definition when a stored mission already has its name.

import type { MissionPool } from "../../actors/parts.js";
import type { MissionRecord } from "../../domain/missions/mission.js";
import { namesakeText } from "../../domain/refusals.js";
import type { MissionDefinition } from "../../domain/tasks/definition.js";
import { isSame } from "../../domain/tasks/edit.js";
import { PolpoError } from "../../lib/errors.js";
import type { Lookup } from "../lookup.js";

type Deps = { missions: MissionPool; lookup: Lookup };

/** The mission that a definition without a schedule may go on with. Only an update looks among those that have ended. */
export async function namesakeOf(
  deps: Deps,
  { name, schedule }: MissionDefinition,
  update?: boolean,
): Promise<MissionRecord | undefined> {
  if (schedule !== undefined) return undefined;
  return deps.missions.unfinishedNamed(name) ?? (update ? await deps.lookup.lastStarted(name) : undefined);
}

/** Unless `update` is false, a definition that differs from an active mission's only in its budgets is that mission. */
export function takesUpdate(
  { status, definition: earlier }: MissionRecord,
  definition: MissionDefinition,
  update?: boolean,
): boolean {
  if (update === false || isSame(earlier, definition)) return false;
  if (update) return status === "active" || status === "failed";
  return status === "active" && isSame(uncapped(earlier), uncapped(definition));
}

function uncapped(definition: MissionDefinition): MissionDefinition {
  return { ...definition, budget: undefined, tasks: definition.tasks.map((task) => ({ ...task, budget: undefined })) };
}

/** The unfinished mission with this very definition, or else a draft: `own`, which leaves other drafts alone, or a new one. */
export function sameOrNew(
  deps: Deps,
  definition: MissionDefinition,
  { replace, own, source }: { replace: boolean; own?: MissionRecord; source?: string },
): MissionRecord {
  const existing = deps.missions.unfinishedNamed(definition.name);
  if (own && existing?.status !== "active") return own;
  if (existing && isSame(existing.definition, definition))
    return existing.status === "draft" && source ? deps.missions.create(definition, existing, source) : existing;
  if (existing && !replace) {
    const clash = namesakeText("An unfinished mission", { name: definition.name, id: existing.id });
    throw new PolpoError("conflict", `${clash} To change it and keep its work: \`polpo mission update FILE\`.`);
  }
  if (existing?.status === "active") deps.missions.abort(existing);
  else if (existing) deps.missions.remove(existing);
  return own ?? deps.missions.create(definition, undefined, source);
}
