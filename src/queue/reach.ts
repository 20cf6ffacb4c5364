import type { Queries } from "../stores/postgres/link.js";
import type { Site } from "../workspace/checkouts/layout.js";
import { type Remote, remoteOf } from "../workspace/checkouts/remote.js";
import { type Repository, type RepositoryView, viewOf, withRepository } from "../workspace/checkouts/repository.js";

/** How long git's config, and that a commit is here, are believed. Asking each time would add half to git's calls. */
const MEMORY_MS = 30_000;

/** One machine's way to a task's work. */
export interface Office {
  db: Queries;
  site: Site;
  remoteName: string;
}

export interface Reach {
  db: Queries;
  repo: Repository;
  remote: Remote;
}

const memories = new WeakMap<Site, { at: number; view: RepositoryView; present: Set<string> }>();

/** `signal` ends calls to the remote. */
export async function reaching<T>(
  { db, site, remoteName }: Office,
  work: (reach: Reach) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const known = memories.get(site);
  const isFresh = known && performance.now() - known.at < MEMORY_MS;
  const memory = isFresh ? known : { at: performance.now(), view: await viewOf(site), present: new Set<string>() };
  memories.set(site, memory);
  const reach = (repo: Repository) => ({ db, repo, remote: remoteOf(repo, remoteName, memory.present, signal) });
  return withRepository(site, (repo) => work(reach(repo)), memory.view).catch((error) => {
    memories.delete(site);
    throw error;
  });
}
