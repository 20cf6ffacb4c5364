import type { ProjectStatus } from "../../../domain/views.js";
import { dim, type Line, section, table } from "../lines.js";
import type { Session } from "../session.js";
import { activityText, elapsedText, firstFew, stateSpan, tallyText, waitText } from "./format.js";

const MAX_ROWS = 30;

export function statusLines(status: ProjectStatus, session: Session): Line[] {
  const { supervisor, tasks, runs, unfinished } = status;
  const rows = unfinished.map((task) => {
    const run = runs.find(({ taskId }) => taskId === task.id);
    const doing = [run && `${run.agentName}, pid ${run.pid}: ${activityText(run)}`, waitText(task)];
    return [task.id, stateSpan(task), task.title, elapsedText(task), dim(doing.filter(Boolean).join("; "))];
  });
  const total = Object.values(tasks).reduce((sum, count) => sum + count, 0) - tasks.done - tasks.failed;
  return [
    `Supervisor: ${supervisor ? `pid ${supervisor.pid}, since ${supervisor.since}` : "not running"}`,
    `Tasks: ${tallyText(tasks)}`,
    ...section(
      "Unfinished",
      firstFew(table(rows), MAX_ROWS, (line) => [line], total),
    ),
    ...section("Next", [
      ...(tasks.awaiting_approval > 0 ? [session.command("approval", "list")] : []),
      ...(status.canMove && !supervisor ? [session.command("run")] : []),
    ]),
  ];
}
