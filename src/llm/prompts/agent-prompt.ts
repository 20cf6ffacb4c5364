import { APPROVAL_KINDS } from "../../domain/approvals/kinds.js";
import type { Agent } from "../../domain/config/agent.js";
import type { Expectation } from "../../domain/review/expectation.js";
import { LAST_DIFF_FILE, type ToolName } from "../../domain/runs/run.js";
import { needsOf } from "../../domain/tasks/queries.js";
import type { TaskContext, TaskSpec, TaskStatus } from "../../domain/tasks/task.js";
import { excerpt, oneLine } from "../../lib/text.js";
import {
  type AttachedFile,
  attachmentsText,
  describeExpectation,
  exchangesSection,
  MAX_GOAL,
  paragraphs,
  section,
  taskSection,
} from "./sections.js";

/** Dependencies whose results are quoted. The rest are only counted. */
export const MAX_DEPENDENCIES = 20;

const MAX_REPORT = 4000;
/** Of all dependencies together. */
const MAX_REPORTS = 14_000;
const MAX_QUOTED_DIFF = 6000;
const MAX_FINAL_CHECKS = 2000;

export interface MissionOutline {
  goal?: string;
  others: { title: string; status: TaskStatus }[];
  /** How many more tasks it has. */
  unlisted: number;
  /** Its own checks of its final result. */
  checks: Expectation[];
}

export interface TaskSources {
  dependencies: TaskContext[];
  mission?: MissionOutline;
  attachments: AttachedFile[];
  /** What the attempt before this one changed. */
  lastDiff?: string;
}

/** Holds nothing of the task, so that providers can cache it across all of an agent's tasks. */
export function systemPrompt(agent: Agent, tools: readonly ToolName[]): string {
  return paragraphs(
    `You are ${agent.name}, a coding agent.${agent.role ? ` Your role: ${agent.role}` : ""}`,
    [
      "You work unattended on one task in the current folder. Paths are relative to it.",
      "Do the work with your tools, then reply with a short report and no tool call: that ends your turn.",
      "Make reasonable decisions yourself. If you start a server, $POLPO_PORT is a free port for it.",
      tools.includes("ask") && "Use `ask` only when the task cannot go on without an answer.",
      "Never invent credentials, and never weaken a test or a check to make it pass.",
      "If the task cannot be done honestly, as when it contradicts its checks or needs what you cannot get,",
      tools.includes("give_up")
        ? "call `give_up` with the reason."
        : "start your report with `GIVE UP:` and the reason.",
      "A person then decides. That is better than a doubtful pass, and is not held against you.",
    ]
      .filter(Boolean)
      .join(" "),
    agent.systemPrompt,
    // Only our own tools bring them.
    agent.acp && "A folder may have an AGENTS.md or a CLAUDE.md of its own. Read it before you change files there.",
  );
}

export function memoryPrompt(notes: { project: string; own: string }): string {
  return paragraphs(section("Project memory", notes.project), section("Your memory", notes.own));
}

/** The first message of a conversation. After a failed attempt it tells what went wrong and what was settled. */
export function taskPrompt(task: TaskContext, { dependencies, mission, attachments, lastDiff }: TaskSources): string {
  const { spec, decisions, exchanges, grantedEnv } = task;
  const unquoted = needsOf(task).length - dependencies.length;
  const room = Math.min(MAX_REPORT, Math.floor(MAX_REPORTS / dependencies.length));
  const results = [
    ...dependencies.map((one) => resultOf(one, room)),
    ...(unquoted > 0 ? [`- and ${unquoted} more`] : []),
  ];
  const feedback = decisions.filter(
    ({ kind, verdict }) => verdict === "revised" && APPROVAL_KINDS[kind].text !== "answer",
  );
  return paragraphs(
    taskSection(spec),
    section("Attachments", attachmentsText(attachments)),
    mission && missionSection(mission),
    section("Your folder", folderNote(spec)),
    section("Results of the tasks that this one builds on", results.join("\n")),
    exchangesSection(exchanges),
    section("Feedback from a person on earlier work", feedback.map(({ note }) => `- ${note}`).join("\n")),
    section("Environment variables granted to your commands", grantedEnv.join(", ")),
    followsFailure(task) && lastAttemptSection(task, lastDiff),
  );
}

export function followsFailure({ counters, lastFailure }: TaskContext): boolean {
  return counters.session > 1 && lastFailure !== undefined && lastFailure.code !== "workspace_error";
}

function lastAttemptSection({ spec, lastFailure, output, keepsWork }: TaskContext, diff: string | undefined): string {
  const fate = spec.isolated && !keepsWork ? "Its changes were discarded." : "Its changes may still be in place.";
  const whole = spec.isolated && `The whole patch is in \`$(git rev-parse --git-dir)/${LAST_DIFF_FILE}\`.`;
  const files = [...(diff?.matchAll(/^diff --git .* "?b\/(.*?)"?$/gm) ?? [])].map(([, path]) => path);
  return section(
    "An earlier attempt failed",
    paragraphs(
      `${fate}\n${lastFailure?.detail ?? lastFailure?.message}`,
      output && `Its last report, which may be mistaken:\n<report>\n${excerpt(output.trim(), MAX_REPORT)}\n</report>`,
      diff &&
        `It changed ${oneLine(files.join(", "), 1000)}:\n<diff>\n${excerpt(diff.trimEnd(), MAX_QUOTED_DIFF)}\n</diff>`,
      diff && whole,
    ),
  );
}

function missionSection({ goal, others, unlisted, checks }: MissionOutline): string {
  const titles = others.map(({ title, status }) => `- ${oneLine(title, 120)}${status === "done" ? " (done)" : ""}`);
  if (unlisted > 0) titles.push(`- and ${unlisted} more`);
  const final = excerpt(checks.map((check) => `- ${describeExpectation(check)}`).join("\n"), MAX_FINAL_CHECKS);
  return section(
    "The mission that your task is part of",
    paragraphs(
      goal && `Its goal, of which you do only your task:\n${excerpt(goal, MAX_GOAL)}`,
      titles.length > 0 && `Its other tasks, which are not yours to do:\n${titles.join("\n")}`,
      final && `Once all tasks are done, their checks run again, and these too:\n${final}`,
    ),
  );
}

function folderNote({ isolated, readOnly }: TaskSpec): string {
  if (readOnly) return "This task is read-only: change no file. Your report is its result.";
  if (!isolated) return "";
  return "It is a checkout of your own, which no other agent shares. You need not commit, branch or push: once the checks pass, all that you leave in it, except ignored files, lands as one commit. So remove your scratch files.";
}

function resultOf({ spec, output, filesCreated, filesEdited }: TaskContext, room: number): string {
  const files = [...filesCreated, ...filesEdited];
  const report = excerpt(output?.trim() ?? "", room).replaceAll("\n", "\n  ");
  return `- ${spec.title}: ${report}${files.length > 0 ? `\n  Files: ${oneLine(files.join(", "), 300)}` : ""}`;
}
