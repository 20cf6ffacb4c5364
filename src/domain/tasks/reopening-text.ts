// What an agent and a person are told when a done task is reopened.

import { excerpt, oneLine } from "../../lib/text.js";
import type { BrokenCheck } from "../missions/final-checks.js";
import { labelOf } from "../review/expectation.js";
import type { TaskSpec } from "./task.js";

const OUTPUT_LIMIT = 16_000;
const FOLLOW_UP =
  "Follow-up, asked for once the work above was finished and in place. It overrides what it contradicts:\n";

/** The description is what a fresh conversation, the judges and the audit go by, so a follow-up becomes part of it. */
export function withFollowUp({ description }: TaskSpec, text: string): string {
  const followUp = FOLLOW_UP + text;
  return description.trim() ? `${description.trimEnd()}\n\n${followUp}` : followUp;
}

/** A new description from a mission's file, which knows nothing of the follow-ups that the task has had. */
export function keepingFollowUps(spec: TaskSpec, description: string): string {
  const followUps = spec.description.split(FOLLOW_UP).slice(1);
  return followUps
    .filter((text) => !description.includes(FOLLOW_UP + text.trimEnd()))
    .reduce((sum, text) => withFollowUp({ ...spec, description: sum }, text.trimEnd()), description);
}

export function lastFollowUp({ description }: TaskSpec): string | undefined {
  return description.split(FOLLOW_UP).slice(1).at(-1);
}

export function followUpText(spec: TaskSpec, text: string): string {
  return `Your work was accepted, and a person now asks for a follow-up:\n\n${text}\n\n${folderText(spec)} When you have finished, report what you changed.`;
}

export function mendingGoal(checks: BrokenCheck[]): string {
  return `Make this pass on the mission's final result, without undoing finished work or weakening a check: ${checks.map(nameOf).join(", ")}.`;
}

/** With a `note`, a person sends it. Without one, the task was found to have broken the checks. */
export function mendingText(spec: TaskSpec, checks: BrokenCheck[], note?: string): string {
  const share = Math.floor(OUTPUT_LIMIT / checks.length);
  return [
    `The mission's final result fails these checks${note === undefined ? ", and your work is the likely cause" : ""}:`,
    ...checks.map((check) => `${nameOf(check)}: ${check.summary}\n${excerpt(check.output, share)}`.trimEnd()),
    note === undefined ? [] : `A person says: ${note}`,
    `${folderText(spec)} Fix the cause without undoing finished work or weakening a check, then report what you changed. If your task rightly made a check out of date, change nothing and give up with that reason: a person then decides.`,
  ]
    .flat()
    .join("\n\n");
}

export function failuresLine(checks: BrokenCheck[]): string {
  const failures = checks.map((check) => `${nameOf(check)}: ${check.summary}`);
  return `The mission's final result fails ${oneLine(failures.join("; "), 800)}.`;
}

function nameOf({ label, whose }: BrokenCheck): string {
  return `\`${oneLine(label, 200)}\` (${whose})`;
}

function folderText({ isolated }: TaskSpec): string {
  const folder = isolated
    ? "Your folder holds all that has landed, your own work included"
    : "Others may have worked in the folder since";
  const paths = isolated ? " Use relative paths, since the folder's former path may now be another task's." : "";
  return `${folder}, so read a file again before you change it.${paths}`;
}

/** Tells an agent that has begun what a person has changed. */
export function editText(before: TaskSpec, after: TaskSpec, wasDone: boolean): string {
  const checksOf = ({ expectations }: TaskSpec) =>
    expectations.map((check) => `- ${check.type}: ${labelOf(check)}`).join("\n");
  return [
    wasDone ? "Your work was accepted, and a person has since changed your task." : "A person has changed your task.",
    before.title !== after.title && `Its title is now: ${after.title}`,
    before.description !== after.description && `Its description is now:\n\n${after.description}`,
    !before.readOnly !== !after.readOnly &&
      (after.readOnly ? "It is now read-only: change no file." : "It may now change files."),
    checksOf(before) !== checksOf(after) && `Its checks are now:\n${checksOf(after) || "(none)"}`,
    wasDone && folderText(after),
    "Keep the work that still fits, bring the rest in line, and then report.",
  ]
    .filter(Boolean)
    .join("\n\n");
}
