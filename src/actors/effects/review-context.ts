// Gathers what the audit and the judges are shown.

import { orchestratorModelOf } from "../../domain/config/config.js";
import { type Commits, changeIn } from "../../domain/ports/checkouts.js";
import type { TaskContext } from "../../domain/tasks/task.js";
import { ModelError } from "../../llm/errors.js";
import type { ReviewSources } from "../../review/material.js";
import { notesForPrompt } from "../../services/memory.js";
import type { Agents, Checkouts, MissionPool, Project, Secrets, Snapshots, Store, Workspaces } from "../parts.js";
import { type InstructionDeps, instructionsFor } from "./instructions.js";
import { attachmentsOf } from "./task-context.js";

export type ReviewDeps = InstructionDeps & {
  project: Project;
  secrets: Secrets;
  agents: Agents;
  workspaces: Workspaces;
  checkouts: Checkouts;
  snapshots: Snapshots;
  store: Store;
  missions: MissionPool;
};

/** Far more than a model is shown, so that each file can get its share. */
const PATCH_LIMIT = 8_000_000;
const SHRINKS = 2;
/** An ACP agent does not tell its window beforehand. */
const ASSUMED_WINDOW = 128_000;

export async function reviewSourcesOf(deps: ReviewDeps, task: TaskContext): Promise<ReviewSources> {
  const { spec } = task;
  const workspace = await deps.workspaces.open(spec);
  await deps.secrets.readFiles(deps.project);
  const diff = spec.isolated
    ? await deps.checkouts.diff(spec.id, judgedChangeOf(task), PATCH_LIMIT)
    : await deps.snapshots.diff(spec.id, PATCH_LIMIT);
  const instructions = await instructionsFor(deps, Object.values(task.changes?.files ?? {}).flat());
  const mission = spec.missionId === undefined ? undefined : await deps.missions.find(spec.missionId);
  return {
    task,
    goal: mission?.definition.description,
    // Before anything is cut, since half a secret is no longer recognised.
    ...deps.secrets.redactor.deep({ diff, instructions, memory: notesForPrompt(deps.project.paths.memory) }),
    attachments: (await attachmentsOf(deps, spec)).files,
    tools: await workspace.readTools(deps.secrets.values),
    contextWindow: await contextWindowOf(deps),
  };
}

/** A task whose checks alone were changed has made nothing new, so its judges read what it landed. */
function judgedChangeOf({
  landed,
  filesCreated,
  filesEdited,
  changes,
}: TaskContext): Pick<Commits, "base" | "work"> | undefined {
  const isNew = filesCreated.length + filesEdited.length > 0;
  const isOld = changes && changes.files.created.length + changes.files.edited.length > 0;
  const last = !isNew && isOld ? landed?.commits.at(-1) : undefined;
  return last === undefined ? changes?.commits : changeIn(last);
}

/** A server's window may be smaller than its model is said to have. Then `ask` gets another try, with less. */
export async function fitting<T>(sources: ReviewSources, ask: (sources: ReviewSources) => Promise<T>): Promise<T> {
  for (let shrinks = 0; ; shrinks++) {
    try {
      return await ask({ ...sources, contextWindow: Math.floor(sources.contextWindow / 3 ** shrinks) });
    } catch (error) {
      if (shrinks === SHRINKS || !(error instanceof ModelError && error.kind === "overflow")) throw error;
    }
  }
}

/** Without a model, an ACP agent is asked in its place, or the call says why there is none. */
async function contextWindowOf({ agents, project }: ReviewDeps): Promise<number> {
  try {
    return (await agents.model(orchestratorModelOf(project.config.settings))).spec.contextWindow;
  } catch {
    return ASSUMED_WINDOW;
  }
}
