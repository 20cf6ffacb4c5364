import { engineOf, modelRefused } from "../../domain/config/agent.js";
import type { Veto } from "../../domain/extensions.js";
import { TOOL_NAMES } from "../../domain/runs/run.js";
import type { RunRequest } from "../../domain/runs/run-request.js";
import { chosenModel, needsOf } from "../../domain/tasks/queries.js";
import type { TaskContext } from "../../domain/tasks/task.js";
import { MAX_DEPENDENCIES, memoryPrompt, systemPrompt, taskPrompt } from "../../llm/prompts/agent-prompt.js";
import { paragraphs } from "../../llm/prompts/sections.js";
import { notesForPrompt, notesPath } from "../../services/memory.js";
import type { Agents, Budgets, MissionPool, Project, Secrets, TaskPool, Workspaces } from "../parts.js";
import { streamIdleMs } from "../project.js";
import { beforeSpawn } from "./hooks.js";
import { attachmentsOf, type ContextDeps, missionOutline } from "./task-context.js";

type Deps = ContextDeps & {
  project: Project;
  secrets: Secrets;
  agents: Agents;
  tasks: TaskPool;
  missions: MissionPool;
  budgets: Budgets;
  workspaces: Workspaces;
};

/** The request for a task's planned run. Throws a `PolpoError` if the configuration rules it out. */
export async function runRequestFor(
  deps: Deps,
  task: TaskContext,
  ids: { runId: string; sessionId: string },
  lastDiff: string | undefined,
  signal: AbortSignal,
): Promise<RunRequest | Veto> {
  const { paths } = deps.project;
  const { spec } = task;
  const agent = deps.agents.named(spec.assignTo, deps.missions.teamOf(spec.missionId));
  const plan = await beforeSpawn(deps, task, chosenModel(task) ?? engineOf(agent), signal);
  if ("veto" in plan) return plan;
  if (agent.acp && plan.model !== engineOf(agent)) {
    throw modelRefused(agent, plan.model, plan.model === task.escalation?.model ? "A fallback step" : "A hook");
  }
  await deps.budgets.checkCapsOf(spec, agent.acp ? agent : plan.model);
  const dependencies = await deps.tasks.findAll(needsOf(task).slice(0, MAX_DEPENDENCIES));
  const tools = TOOL_NAMES.filter(
    (name) => (agent.allowedTools?.includes(name) ?? true) && !(spec.readOnly && (name === "write" || name === "edit")),
  );
  const notes = { project: notesForPrompt(notesPath(paths)), own: notesForPrompt(notesPath(paths, agent.name)) };
  const { files: attachments, pictures } = await attachmentsOf(deps, spec);
  const mission = await missionOutline(deps, spec);
  const passEnv = deps.agents.passEnv(task);
  const contexts = dependencies.map((record) => record.snapshot.context);
  return {
    ...ids,
    taskId: spec.id,
    missionId: spec.missionId,
    agent: deps.missions.teamOf(spec.missionId).includes(agent) ? agent : agent.name,
    model: agent.acp ? undefined : plan.model,
    readOnly: spec.readOnly,
    passEnv,
    label: agent.workerLabel,
    systemPrompt: deps.secrets.redactor.text(systemPrompt(agent, agent.acp ? [] : tools)),
    memoryPrompt: deps.secrets.redactor.text(paragraphs(memoryPrompt(notes), ...plan.instructions)),
    taskPrompt: deps.secrets.redactor.text(
      taskPrompt(task, { dependencies: contexts, mission, attachments, lastDiff }),
    ),
    pictures: pictures.length > 0 ? pictures : undefined,
    lastDiff: spec.isolated && lastDiff,
    mail: task.inbox,
    tools,
    maxTurns: agent.maxTurns,
    timeLeftMs: Math.max(1, task.limits.timeoutMs - task.workedMs),
    outageTimeoutMs: deps.project.config.settings.outageTimeout,
    streamIdleMs: streamIdleMs(deps.project),
    allowance: deps.budgets.allowance(spec),
  };
}
