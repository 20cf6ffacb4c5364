// Gathers what an agent is told about its task, beyond what the task's own record holds.

import type { Picture } from "../../domain/runs/picture.js";
import { TEXT_TYPE } from "../../domain/tasks/attachment.js";
import type { TaskContext, TaskSpec } from "../../domain/tasks/task.js";
import { followsFailure, type MissionOutline } from "../../llm/prompts/agent-prompt.js";
import type { AttachedFile } from "../../llm/prompts/sections.js";
import type { Checkouts, Logger, MissionPool, Secrets, Snapshots, Store, TaskIndex } from "../parts.js";

export type ContextDeps = {
  secrets: Secrets;
  log: Logger;
  store: Store;
  missions: MissionPool;
  taskIndex: TaskIndex;
  checkouts: Checkouts;
  snapshots: Snapshots;
};

const MAX_TITLES = 40;
/** Of the last attempt's patch, which a retry finds in its checkout as `.git/last-attempt.diff`. */
const MAX_DIFF = 1_000_000;

/** Its goal, and the task's neighbours in it. */
export async function missionOutline(deps: ContextDeps, spec: TaskSpec): Promise<MissionOutline | undefined> {
  const mission = spec.missionId === undefined ? undefined : await deps.missions.find(spec.missionId);
  if (!mission) return undefined;
  const { taskIds, definition } = mission;
  const from = Math.max(0, Math.min(taskIds.indexOf(spec.id) - MAX_TITLES / 2, taskIds.length - MAX_TITLES - 1));
  const ids = taskIds.slice(from, from + MAX_TITLES + 1).filter((id) => id !== spec.id && deps.taskIndex.knows(id));
  const others = ids.map((id) => deps.taskIndex.entry(id));
  const unlisted = taskIds.length - 1 - others.length;
  return { goal: definition.description, others, unlisted, checks: definition.expectations ?? [] };
}

export async function attachmentsOf(
  deps: { store: Store; log: Logger },
  spec: TaskSpec,
): Promise<{ files: AttachedFile[]; pictures: Picture[] }> {
  const files: AttachedFile[] = [];
  const pictures: Picture[] = [];
  for (const given of spec.attachments ?? []) {
    const name = typeof given === "string" ? given : given.name;
    const record = typeof given === "string" ? undefined : await deps.store.get("attachments", given.id);
    if (!record) {
      deps.log.warnOnce(`The attachment ${name} of "${spec.title}" is no longer stored, so its agent lacks it.`);
      files.push({ name, kind: "lost" });
    } else if (record.mimeType === TEXT_TYPE) {
      files.push({ name, kind: "text", text: Buffer.from(record.data, "base64").toString() });
    } else {
      const { id, mimeType, data } = record;
      files.push({ name, kind: "picture" });
      pictures.push({ id, name, mimeType, data, bytes: Buffer.byteLength(data, "base64") });
    }
  }
  return { files, pictures };
}

/** What the failed attempt changed, for the first run of the next. Call it before the checkout is replaced. */
export async function lastAttemptsDiff(deps: ContextDeps, task: TaskContext): Promise<string | undefined> {
  if (task.run?.resumes || !followsFailure(task)) return undefined;
  const { id, isolated } = task.spec;
  const reading = isolated ? deps.checkouts.diff(id, undefined, MAX_DIFF) : deps.snapshots.diff(id, MAX_DIFF);
  // The retry can do without it.
  const { patch = "", truncated = false } = (await reading.catch(() => undefined)) ?? {};
  // A cut within a line could leave the start of a secret, which is no longer recognised.
  const whole = truncated ? `${patch.slice(0, patch.lastIndexOf("\n") + 1)}[The rest is cut.]\n` : patch;
  return deps.secrets.redactor.text(whole) || undefined;
}
