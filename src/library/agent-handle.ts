import { PolpoError } from "../domain/errors.js";
import type { ProjectPaths } from "../domain/paths.js";
import { hasEnded } from "../domain/task.js";
import type { AgentHandle, TaskResult } from "../operations/orchestrator.js";
import type { Api } from "../operations/registry.js";
import { isAlive } from "../processes/identity.js";
import { openRunStore } from "../stores/runs/run-store.js";
import { waitFor } from "./wait-for.js";

export interface HandleContext {
  api: Api;
  paths: ProjectPaths;
  /** Aborts when the orchestrator is stopped. */
  stopped: AbortSignal;
  onError(error: unknown): void;
}

export async function agentHandle(ref: string, { api, paths, stopped, onError }: HandleContext): Promise<AgentHandle> {
  const task = await api.tasks.show({ id: ref });
  const run = (await api.runs.list()).find(({ taskId }) => taskId === task.id);
  if (!run) throw new PolpoError("not_found", `"${task.title}" has no live run: it is ${task.status}.`);
  const { runId, taskId, agentName, pid, sessionId } = run;
  const runs = openRunStore(paths.state);
  const runner = (await runs.read(runId))?.runner;
  let { activity } = run;
  let done: Promise<TaskResult> | undefined;
  return {
    agentName,
    taskId,
    pid,
    sessionId,
    get activity() {
      activity = runs.folder(runId).status()?.activity ?? activity;
      return activity;
    },
    // Made on first use, so that a handle which nobody awaits holds nothing open.
    get done() {
      done ??= waitFor(api, {
        types: ["task:transition", "task:removed"],
        concerns: ({ data }) => "taskId" in data && data.taskId === taskId,
        check: () => api.tasks.show({ id: taskId }).then((latest) => (hasEnded(latest.status) ? latest : undefined)),
        signal: stopped,
      });
      done.catch(() => {});
      return done;
    },
    isAlive: () => runner !== undefined && isAlive(runner),
    kill() {
      api.tasks.cancel({ id: taskId }).catch((error) => error.code === "conflict" || onError(error));
    },
  };
}
