import type { TaskContext } from "../../domain/tasks/task.js";
import type { MissionPool, Shipping } from "../parts.js";

/** The commit messages whose style a task's own follows. They are those before its mission, so git is asked once for all its tasks. */
export async function recentMessagesFor(
  { shipping, missions }: { shipping: Shipping; missions: MissionPool },
  { spec: { missionId }, changes }: TaskContext,
): Promise<string[] | undefined> {
  if (!changes?.commits) return undefined;
  const base = missionId === undefined ? undefined : missions.held(missionId)?.branch?.base;
  return shipping.recentMessages(base ?? changes.commits.since);
}
