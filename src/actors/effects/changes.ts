// Lists what a task changed, has the guard flag what is suspect, and opens the proof.

import { createHash } from "node:crypto";
import type { Doubt } from "../../domain/review/proof.js";
import type { ChangeSet, Changes, FileChange, Flag, Merge } from "../../domain/review/work.js";
import type { TaskContext } from "../../domain/tasks/task.js";
import { excerpt } from "../../lib/text.js";
import type { DiffResult } from "../../machines/task/events.js";
import { flagDroppedWork } from "../../review/guard/dropped.js";
import { inspectChange } from "../../review/guard/index.js";
import type { Agents, Checkouts, Logger, Project, Secrets, Snapshots, TaskPool } from "../parts.js";
import { flagDropped } from "./dropped-work.js";
import { preparationOf } from "./preparation.js";
import { filesWithSecrets, flagSecrets } from "./secrets.js";
import { checksToProve, commandsOf, openProof } from "./trials.js";

type Deps = {
  project: Project;
  secrets: Secrets;
  log: Logger;
  agents: Agents;
  tasks: TaskPool;
  checkouts: Checkouts;
  snapshots: Snapshots;
};

const MAX_FILES = 1000;
const MARKER = /^(<{7}|>{7})( |\r?$)/m;

export async function diff(deps: Deps, task: TaskContext, signal: AbortSignal): Promise<DiffResult> {
  const { spec } = task;
  const snapshot = spec.isolated && (await deps.checkouts.snapshot(spec.id, preparationOf(deps, task, signal)));
  const folder = snapshot ? undefined : await deps.snapshots.review(spec.id);
  const set = snapshot || folder;
  const checks = await checksToProve(deps, task, snapshot || undefined);
  if (!set) {
    const lost = flag(
      "check_altered",
      "The snapshot of how the folder stood before it started is gone, so its tests may have changed.",
      spec.id,
    );
    const changes: Changes = { files: { created: [], edited: [], deleted: [] }, flags: [lost], isBlind: true };
    const unknown = { testFiles: [], removedTests: [], differs: { code: true, tests: false, scripts: false } };
    return { ...changes, proof: await openProof(deps, task, checks, changes, unknown) };
  }
  const named = (kind: FileChange["kind"]) =>
    set.changes.flatMap((change) => (change.kind === kind ? change.path : [])).slice(0, MAX_FILES);
  const { merge, resolved } = await conflictedOf(deps, task, set, snapshot || undefined);
  const unresolved: string[] = [];
  for (const path of merge?.conflicts ?? []) {
    if (MARKER.test((await resolved.after(path)) ?? "") && !MARKER.test((await resolved.before(path)) ?? ""))
      unresolved.push(path);
  }
  const [withSecrets, { flags, evidence }] = await Promise.all([
    snapshot ? filesWithSecrets(deps, spec.id, snapshot) : [],
    inspectChange(set, {
      commands: commandsOf(checks),
      protect: deps.project.config.settings.protect ?? [],
      allowTestChanges: spec.allowTestChanges === true,
    }),
  ]);
  if (snapshot && set.changes.length === 0 && !spec.readOnly) evidence.doubts = [emptyChange()];
  if (snapshot && set.changes.length > 0 && spec.readOnly) flags.push(notReadOnly(set));
  flags.push(...(set.installed ?? []).map(installedFlag));
  if (folder) flags.unshift(...(await flagDroppedWork(folder, task)), ...(await flagSecrets(deps, folder)));
  if (merge && merge.conflicts.length > 0 && unresolved.length === 0)
    flags.push(...(await flagDropped(merge, await deps.checkouts.changeOf(merge), resolved)));
  const changes: Changes = {
    ...deps.secrets.redactor.deep({
      files: { created: named("created"), edited: named("edited"), deleted: named("deleted") },
      flags,
    }),
    ...(snapshot && { commits: { since: snapshot.since, base: snapshot.base, work: snapshot.work }, unresolved }),
    ...(withSecrets.length > 0 && { withSecrets }),
  };
  return { ...changes, proof: await openProof(deps, task, checks, changes, evidence) };
}

/** The merge whose conflicts the work is to resolve, and the work as a change from that merge's other side. */
async function conflictedOf(
  deps: Deps,
  { spec: { sync }, merge }: TaskContext,
  set: ChangeSet,
  commits: Changes["commits"],
): Promise<{ merge?: Merge; resolved: ChangeSet }> {
  if (!sync || commits?.base !== sync.start) return { merge, resolved: set };
  const synced = { branch: sync.base, onto: sync.commit, commit: sync.start, conflicts: sync.conflicts };
  return { merge: synced, resolved: await deps.checkouts.changeOf({ ...synced, commit: commits.work }) };
}

function emptyChange(): Doubt {
  return { ...flag("no_change", "It changed no file, and it is not a readOnly task.", ""), about: "empty" };
}

function notReadOnly({ changes }: ChangeSet): Flag {
  const paths = excerpt(changes.map(({ path }) => path).join(", "), 500);
  return flag("not_read_only", `It is a readOnly task, yet it changed ${paths}.`, JSON.stringify(changes));
}

function installedFlag(path: string): Flag {
  const message = `${path}/ holds installed packages, and would be committed. Add it to .gitignore, and if git tracks it, run \`git rm -r --cached ${path}\`.`;
  return { ...flag("installed_packages", message, path), path };
}

function flag(kind: Flag["kind"], message: string, about: string): Flag {
  return { kind, message, fingerprint: createHash("sha256").update(`${kind} ${about}`).digest("hex") };
}
