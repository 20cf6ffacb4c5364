import type { ChangeSet, Flag } from "../domain/work.js";

/** What the guard watches over for one task. */
export interface Watch {
  /** The commands of the checks that the work must pass. */
  commands: string[];
  protect: string[];
  allowTestChanges: boolean;
}

/** Picks the files whose earlier text `flagChanges` may need. `read` gives a file as it is now. */
export async function guardedFiles(
  _watch: Watch,
  _read: (path: string) => Promise<string | undefined>,
): Promise<(path: string) => boolean> {
  return () => false;
}

export async function flagChanges(_set: ChangeSet, _watch: Watch): Promise<Flag[]> {
  return [];
}
