// Makes a task's folder ready, and takes stock of what it changed there.
import { createHash } from "node:crypto";
import { PolpoError } from "../domain/errors.js";
import { checkLine } from "../domain/mail-text.js";
import type { Line, Preparation } from "../domain/ports/checkouts.js";
import { type Failure, needsOf, type TaskContext } from "../domain/task.js";
import { excerpt } from "../domain/text.js";
import type { ChangeSet, FileChange, Flag, Survey } from "../domain/work.js";
import { flagChanges, guardedFiles, type Watch } from "../guard/index.js";
import type { Core } from "./core.js";

const MAX_FILES = 1000;
const MAX_SCRIPT = 2 ** 20;
const MARKER = /^(<{7}|>{7})( |\r?$)/m;

/** Resolves with why the task cannot start, if it cannot. */
export async function prepareWorkplace(
  core: Core,
  task: TaskContext,
  signal: AbortSignal,
): Promise<Failure | undefined> {
  const { baselines, checkouts, workspaces } = core.ports;
  const { spec, sessionId: attempt = "" } = task;
  if (!spec.isolated) {
    const workspace = await workspaces.open(spec);
    const keeps = await guardedFiles(await watchOf(core, task), (path) => workspace.readText(path, MAX_SCRIPT));
    return void (await baselines.take(spec.id, keeps));
  }
  const needs = (await core.tasks.findAll(needsOf(task))).flatMap(
    ({ snapshot }) => snapshot.context.landing?.commit ?? [],
  );
  try {
    const made = await checkouts.prepare(
      { attempt, line: lineOf(core, task), needs },
      preparationOf(core, task, signal),
    );
    if ("branch" in made) return void core.missions.noteBranch(spec.missionId, made.branch, made.base);
    const { failedSetup } = made;
    const message = `Its checkout could not be prepared. Mend settings.setup, then retry. ${checkLine(failedSetup)}\n${excerpt(failedSetup.output, 2000)}`;
    return { code: "workspace_error", message: message.trim() };
  } catch (error) {
    if (!(error instanceof PolpoError && error.code === "invalid_config")) throw error;
    return { code: "workspace_error", message: core.redactor.text(error.message) };
  }
}

export async function survey(core: Core, task: TaskContext): Promise<Survey> {
  const { spec, merge } = task;
  const snapshot = spec.isolated && (await core.ports.checkouts.snapshot(spec.id));
  const set = snapshot || (await core.ports.baselines.compare(spec.id));
  if (!set) {
    const lost = flag(
      "check_altered",
      "The record of how the folder stood before it started is gone, so its tests may have changed.",
      spec.id,
    );
    return { files: { created: [], edited: [], deleted: [] }, flags: [lost] };
  }
  const named = (kind: FileChange["kind"]) =>
    set.changes.flatMap((change) => (change.kind === kind ? change.path : [])).slice(0, MAX_FILES);
  const unresolved: string[] = [];
  for (const path of merge?.conflicts ?? []) {
    if (MARKER.test((await set.after(path)) ?? "") && !MARKER.test((await set.before(path)) ?? ""))
      unresolved.push(path);
  }
  const flags = [...(await flagChanges(set, await watchOf(core, task))), ...(snapshot ? amountFlags(task, set) : [])];
  return {
    ...core.redactor.deep({
      files: { created: named("created"), edited: named("edited"), deleted: named("deleted") },
      flags,
    }),
    ...(snapshot && { commits: { since: snapshot.since, base: snapshot.base, work: snapshot.work }, unresolved }),
  };
}

export function lineOf(core: Core, { spec: { missionId } }: TaskContext): Line {
  if (missionId === undefined) return { id: "tasks", name: "tasks", followsHead: true };
  return { id: missionId, name: core.missions.nameOf(missionId) ?? missionId, followsHead: false };
}

export function preparationOf(core: Core, task: TaskContext, signal: AbortSignal): Preparation {
  const { setup, copyFiles: copy = [], checkTimeout: timeoutMs } = core.config.settings;
  const env = core.commandEnv(task);
  return { taskId: task.spec.id, setup, copy, env, redact: core.secrets, timeoutMs, signal };
}

/** After a merge, the work must also pass the checks of those that landed before it. */
async function watchOf(core: Core, { spec, merge }: TaskContext): Promise<Watch> {
  const others = (await core.tasks.findAll(merge?.landedSince ?? [])).map(({ snapshot }) => snapshot.context.spec);
  const checks = [spec, ...others].flatMap(({ expectations }) => expectations);
  const commands = [...new Set(checks.flatMap((check) => ("command" in check ? check.command : [])))];
  return { commands, protect: core.config.settings.protect ?? [], allowTestChanges: spec.allowTestChanges === true };
}

function amountFlags({ spec }: TaskContext, { changes }: ChangeSet): Flag[] {
  if (changes.length === 0)
    return spec.readOnly ? [] : [flag("no_change", "It changed no file, and it is not a readOnly task.", "")];
  if (!spec.readOnly) return [];
  const paths = excerpt(changes.map(({ path }) => path).join(", "), 500);
  return [flag("not_read_only", `It is a readOnly task, yet it changed ${paths}.`, JSON.stringify(changes))];
}

function flag(kind: Flag["kind"], message: string, about: string): Flag {
  return { kind, message, fingerprint: createHash("sha256").update(`${kind} ${about}`).digest("hex") };
}
