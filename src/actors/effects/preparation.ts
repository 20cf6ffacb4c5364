import type { Preparation } from "../../domain/ports/checkouts.js";
import type { TaskContext } from "../../domain/tasks/task.js";
import type { Agents, Logger, Project, Secrets } from "../parts.js";

type Deps = { project: Project; secrets: Secrets; agents: Agents; log: Logger };

/** How the task's checkout is made ready to work in. */
export function preparationOf(deps: Deps, task: TaskContext, signal: AbortSignal): Preparation {
  const { setup, copyFiles: copy = [], checkTimeout: timeoutMs, reuseCheckouts } = deps.project.config.settings;
  const env = deps.agents.commandEnv(task);
  const named = task.spec.expectations.flatMap((check) => (check.type === "file_exists" ? check.paths : []));
  const { sandbox } = deps.agents.sandbox(task);
  return {
    taskId: task.spec.id,
    sandbox,
    isSetup: true,
    setup,
    copy,
    named,
    // A person may still have the folder open after the task has landed.
    mayReuse: reuseCheckouts !== false && task.takeover === undefined,
    env,
    redact: deps.secrets.values,
    timeoutMs,
    signal,
    onProgress: (message) => deps.log.info(message, task.spec.id),
  };
}
