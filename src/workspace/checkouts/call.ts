import type { Checkouts } from "../../domain/ports/checkouts.js";
import { PolpoError } from "../../lib/errors.js";
import { createKeyedMutex } from "../../lib/mutex.js";
import { type Kept, readKept } from "./commits.js";
import { folderOf, readRecord } from "./record.js";
import type { Repository } from "./repository.js";

export type Call<Name extends keyof Checkouts> = (
  repo: Repository,
  ...args: Parameters<Checkouts[Name]>
) => ReturnType<Checkouts[Name]>;

/** For each checkout and each repository's branches, whichever orchestrator in this process makes the call. */
export const mutex = createKeyedMutex();

export async function lastKept(repo: Repository, taskId: string): Promise<Kept> {
  const kept = await readKept(repo, taskId, (await readRecord(repo, taskId))?.attempt);
  if (kept) return kept;
  const message = `The checkout ${folderOf(repo, taskId)} is gone, and none of its work was kept. Retry the task.`;
  throw new PolpoError("invalid_config", message);
}
