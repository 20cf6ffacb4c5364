import type { TaskContext } from "../../domain/tasks/task.js";
import { messageOf } from "../../lib/errors.js";
import { answerRequest, MAX_OTHER_TASKS } from "../../llm/prompts/answer.js";
import { classifyRequest } from "../../llm/prompts/classify.js";
import type { Answer, Classification } from "../../machines/task/events.js";
import { notesForPrompt } from "../../services/memory.js";
import type { MissionPool, Store, TaskPool, Workspaces } from "../parts.js";
import type { Consult } from "./consult.js";
import { unlessOverBudget } from "./consult.js";
import { type InstructionDeps, instructionsFor } from "./instructions.js";
import { attachmentsOf } from "./task-context.js";

type Deps = InstructionDeps & {
  store: Store;
  tasks: TaskPool;
  missions: MissionPool;
  workspaces: Workspaces;
  consult: Consult;
};

/** An interim reply is not worth holding up the run's result for. */
const INTERIM_REPLY_OUTAGE_MS = 10_000;

export async function classify(deps: Deps, task: TaskContext, signal: AbortSignal): Promise<Classification> {
  const isLive = task.question?.source === "live";
  const { title, description } = task.spec;
  const request = classifyRequest({ title, description, text: task.question?.text ?? "", isLive });
  try {
    const { kind, question } = await deps.consult(
      task.spec,
      { ...request, signal },
      isLive ? INTERIM_REPLY_OUTAGE_MS : undefined,
    );
    return kind === "question" ? { kind, question: question ?? undefined } : { kind: "other" };
  } catch (error) {
    return unlessOverBudget(error, { kind: "unsure", why: messageOf(error) });
  }
}

/** A question that the model cannot be asked about goes to a person. */
export async function answer(deps: Deps, task: TaskContext, signal: AbortSignal): Promise<Answer> {
  const { paths } = deps.project;
  const { missionId } = task.spec;
  try {
    const workspace = await deps.workspaces.open(task.spec);
    const request = answerRequest({
      task,
      agent: deps.agents.of(task.spec) ?? { name: task.spec.assignTo },
      systemContext: notesForPrompt(paths.systemContext),
      memory: notesForPrompt(paths.memory),
      instructions: await instructionsFor(deps, [...task.filesCreated, ...task.filesEdited]),
      goal: missionId && (await deps.missions.find(missionId))?.definition.description,
      attachments: (await attachmentsOf(deps, task.spec)).files,
      // A worker's files may be out of reach, and the question can still be answered.
      tools: await workspace.readTools(deps.secrets.values).catch(() => []),
      otherTasks: await otherTasks(deps, task),
    });
    const verdict = await deps.consult(task.spec, { ...request, signal });
    return verdict.needsHuman ? { needsHuman: verdict.answer } : { answer: verdict.answer };
  } catch (error) {
    return unlessOverBudget(error, { needsHuman: `The answering model could not be asked: ${messageOf(error)}` });
  }
}

/** Its dependencies first, then its neighbours in the mission. */
async function otherTasks(deps: Deps, { spec }: TaskContext) {
  const members = (spec.missionId && (await deps.missions.find(spec.missionId))?.taskIds) || [];
  const from = Math.max(0, members.indexOf(spec.id) - MAX_OTHER_TASKS / 2);
  const ids = new Set([...spec.dependsOn, ...members.slice(from, from + MAX_OTHER_TASKS + 1)]);
  ids.delete(spec.id);
  const records = await deps.tasks.findAll([...ids].slice(0, MAX_OTHER_TASKS));
  return records.map(({ status, snapshot }) => ({ status, task: snapshot.context }));
}
