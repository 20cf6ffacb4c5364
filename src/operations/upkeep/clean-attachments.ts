import type { Store } from "../../domain/ports/store.js";
import type { TaskDefinition } from "../../domain/tasks/definition.js";
import { movedAt } from "../../domain/tasks/queries.js";
import { pagesOf } from "../../stores/pages.js";
import { reviewedChangeId } from "../tasks/reviewed-change.js";

const BATCH = 100;

/** The ids of the attachments that a task may yet be run with. A failed task can be retried, so only an old done one lets go. */
export async function neededAttachments(store: Store, before: number): Promise<Set<string>> {
  const ids = new Set<string>();
  const keep = ({ attachments = [] }: TaskDefinition) => {
    for (const one of attachments) if (typeof one !== "string") ids.add(one.id);
  };
  const plans = [...(await store.live("missions")), ...(await store.live("schedules"))];
  for (const { definition } of plans) definition.tasks.forEach(keep);
  for await (const page of pagesOf(store, "tasks", { limit: BATCH, order: "oldest" })) {
    for (const { snapshot } of page.filter((task) => task.status !== "done" || movedAt(task) >= before)) {
      keep(snapshot.context.spec);
      ids.add(reviewedChangeId(snapshot.context));
    }
  }
  return ids;
}
