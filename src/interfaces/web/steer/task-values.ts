// Between a task and the text in its form's fields.

import { trimmedLines } from "../../../lib/text.js";
import type { TaskDetail } from "../../client/index.js";

type Expectation = TaskDetail["expectations"][number];

export type TaskValues = Record<"title" | "description" | "agent" | "after" | "commands" | "priority", string>;

export const BLANK_TASK: TaskValues = { title: "", description: "", agent: "", after: "", commands: "", priority: "" };

interface Changes {
  title?: string;
  description?: string;
  assignTo?: string;
  dependsOn?: string[];
  expectations?: Expectation[];
  priority?: number;
}

/** `titles` names its dependencies, by id. */
export function valuesOf(task: TaskDetail, titles: Map<string, string>): TaskValues {
  return {
    title: task.title,
    description: task.description,
    agent: task.agentName,
    after: task.dependsOn.map((id) => titles.get(id) ?? id).join("\n"),
    commands: task.expectations.flatMap((check) => commandOf(check) ?? []).join("\n"),
    priority: String(task.priority),
  };
}

/** Only the given fields. A check that the form does not show stays, and so do the settings of a command that stays. */
export function changesOf(typed: Partial<TaskValues>, checks: Expectation[] = []): Changes {
  const { title, description, agent, after, commands, priority } = typed;
  if (priority !== undefined && !Number.isFinite(Number(priority)))
    throw new Error(`The priority "${priority}" is not a number. Write one such as 0, 5 or -1.`);
  const checkOf = (command: string): Expectation =>
    checks.find((check) => commandOf(check) === command) ?? { type: "test", command };
  return {
    title: title?.trim(),
    description,
    assignTo: agent?.trim() || undefined,
    dependsOn: after === undefined ? undefined : trimmedLines(after),
    expectations:
      commands === undefined
        ? undefined
        : [...trimmedLines(commands).map(checkOf), ...checks.filter((check) => commandOf(check) === undefined)],
    priority: priority === undefined ? undefined : Number(priority),
  };
}

/** A script of several lines has no place in a list of one command a line. */
export function commandOf(check: Expectation): string | undefined {
  return "command" in check && !check.command.trim().includes("\n") ? check.command.trim() : undefined;
}
