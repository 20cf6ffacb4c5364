import type { MissionStatus, Tally } from "../../../domain/mission.js";
import type { TaskStatus } from "../../../domain/task.js";
import type { Usage } from "../../../domain/usage.js";
import type { Run, Task } from "../../../domain/views.js";
import { dim, type Line, type Span, type Tone } from "../lines.js";

const STATUS_TONES: Record<TaskStatus | MissionStatus, Tone> = {
  pending: "dim",
  execution: "busy",
  clarification: "busy",
  review: "busy",
  awaiting_approval: "warn",
  done: "good",
  failed: "bad",
  draft: "dim",
  scheduled: "dim",
  active: "busy",
  completed: "good",
  cancelled: "bad",
};

export function statusSpan(status: TaskStatus | MissionStatus, text: string = status): Span {
  return { text, tone: STATUS_TONES[status] };
}

export function stateSpan({ status, phase, verified }: Task): Span {
  if (status === "done" && !verified) return { text: "done, unverified", tone: "warn" };
  return statusSpan(status, phase ?? status);
}

export function tallyText(tally: Tally): string {
  const counts = Object.entries(tally).filter(([, count]) => count > 0);
  return counts.map(([status, count]) => `${count} ${status.replace("_", " ")}`).join(", ") || "no tasks";
}

export function usageText({ tokens, usd }: Usage): string {
  return `${tokensText(tokens)} tokens, cost ${costText(usd)}`;
}

export function tokensText(tokens: number): string {
  return String(tokens).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function costText(usd: number | null): string {
  return usd === null ? "unknown" : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

export function durationText(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const two = (value: number) => String(Math.floor(value) % 60).padStart(2, "0");
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${two(seconds)}s`;
  return `${Math.floor(seconds / 3600)}h${two(seconds / 60)}m`;
}

export function elapsedText({ startedAt, endedAt }: Task): string {
  return startedAt ? durationText((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt)) : "";
}

export function waitText({ waitingOn }: Task): string | undefined {
  return waitingOn && `waiting on ${waitingOn}`;
}

export function activityText({ activity: { lastTool, lastFile } }: Run): string {
  if (!lastTool) return "thinking";
  return lastFile && ["read", "write", "edit"].includes(lastTool) ? `${lastTool} ${lastFile}` : lastTool;
}

/** The lines of the first `limit` items, and how many were left out of `total`. */
export function firstFew<T>(items: T[], limit: number, lines: (item: T) => Line[], total = items.length): Line[] {
  return [...items.slice(0, limit).flatMap(lines), ...(total > limit ? [dim(`and ${total - limit} more`)] : [])];
}
