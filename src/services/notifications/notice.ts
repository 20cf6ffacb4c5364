import { stripVTControlCharacters } from "node:util";
import { waysToDecide } from "../../domain/approvals/choices.js";
import { expiresAt, revisionRefusal } from "../../domain/approvals/gates.js";
import { APPROVAL_KINDS } from "../../domain/approvals/kinds.js";
import type { StoredEvent } from "../../domain/events/events.js";
import { budgetText, HEADLINES } from "../../domain/events/headlines.js";
import type { Notice } from "../../domain/events/notification.js";
import type { FinalState } from "../../domain/missions/final-checks.js";
import { settledProof } from "../../domain/missions/final-proof.js";
import type { Tally } from "../../domain/missions/mission.js";
import { labelOf } from "../../domain/review/expectation.js";
import { isVerified, proofOf } from "../../domain/review/outcome.js";
import { missionProofLines, proofLines } from "../../domain/review/proof-text.js";
import type { Flag } from "../../domain/review/work.js";
import { type Counts, isIncomplete } from "../../domain/tasks/display-status.js";
import { openFlags } from "../../domain/tasks/queries.js";
import { explanationOf } from "../../domain/tasks/report.js";
import type { TaskContext, TaskRecord } from "../../domain/tasks/task.js";
import { quoted } from "../../lib/quoted.js";
import { capitalised, excerpt, formatDuration, oneLine, plural } from "../../lib/text.js";
import { iso } from "../../lib/time.js";

const MAX_NAME = 100;
const MAX_DETAIL = 1000;
/** Leaves room for its label within a detail. */
const MAX_EXPLANATION = 900;
const MAX_FLAGS = 3;
const MAX_DATA_TEXT = 2000;
const MAX_DATA_ITEMS = 100;

/** An event, with the task and the mission that it concerns, if they are still there. */
export interface Occasion {
  event: StoredEvent;
  task?: TaskRecord;
  mission?: { id: string; name: string; tally: Tally; counts?: Counts; final?: FinalState };
}

/** Words an event for a person. `heldBack` counts what a cooldown kept from them. */
export function composeNotice(occasion: Occasion, dir: string, heldBack: number): Notice {
  const { event } = occasion;
  const task = occasion.task && { id: occasion.task.id, title: occasion.task.snapshot.context.spec.title };
  const mission = occasion.mission && { id: occasion.mission.id, name: occasion.mission.name };
  const subject = task?.title ?? mission?.name ?? ("name" in event.data ? event.data.name : "");
  const details = [
    task && mission ? `Mission: ${plain(mission.name, MAX_NAME)}` : "",
    ...detailsOf(occasion),
    heldBack > 0 ? `Held back by the rule's cooldown since its last message: ${plural(heldBack, "event")}` : "",
    `At: ${utcText(event.at)}`,
  ];
  return {
    type: event.type,
    timestamp: event.at,
    data: JSON.parse(JSON.stringify(event.data, bounded)),
    task,
    mission,
    title: [headlineOf(event, occasion.mission?.counts), plain(subject, MAX_NAME)].filter(Boolean).join(": "),
    details: details.filter(Boolean).map((line) => plain(line, MAX_DETAIL)),
    commands: commandsOf(occasion).map((command) => printable(`${command} --dir ${quoted(dir)}`)),
  };
}

export function testNotice(channel: string, dir: string, now: number): Notice {
  return {
    type: "test",
    timestamp: iso(now),
    data: { channel },
    title: "Test notification",
    details: [`The channel "${channel}" works.`, plain(`Project: ${dir}`, MAX_DETAIL)],
    commands: [],
  };
}

/** The notice as text of at most `limit` characters once it is encoded. Details give way, so commands stay whole. */
export function noticeText(
  { title, details, commands }: Notice,
  limit: number,
  encode = (text: string) => text,
): string {
  for (let width = MAX_DETAIL; width >= 20; width = Math.floor(width * 0.8)) {
    const lines = [title, ...details.map((line) => oneLine(line, width)), "", ...commands];
    const text = encode(lines.join("\n").trimEnd());
    if (text.length <= limit) return text;
  }
  return encode(title);
}

/** Text from outside, on one line, so that it cannot pass for another part of a message. */
export function plain(text: string, limit: number): string {
  return printable(oneLine(stripVTControlCharacters(text), limit));
}

function utcText(iso: string): string {
  return `${iso.slice(0, 19).replace("T", " ")} UTC`;
}

function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\p{Surrogate}]/gu, "\ufffd");
}

function headlineOf({ type, data }: StoredEvent, counts: Counts | undefined): string {
  if (type === "task:transition" && data.stopped) return `Task ${data.stopped}`;
  if (type === "mission:completed" && counts && isIncomplete(data.status, counts)) return "Mission ended incomplete";
  if (type === "mission:completed") return `Mission ${data.status}`;
  if (type === "task:transition") {
    return `Task ${data.to === "done" || data.to === "failed" ? data.to : `is now in ${data.to}`}`;
  }
  if (type === "assessment:complete" && data.verified) return data.passed ? "Checks passed" : "Checks failed";
  const headlines: Record<string, string> = HEADLINES;
  return headlines[type] ?? type;
}

function detailsOf({ event: { type, data }, task, mission }: Occasion): string[] {
  const context = task?.snapshot.context;
  switch (type) {
    case "task:transition":
      if (data.to === "done" && context) return proofDetails(context);
      return data.to === "failed" && context?.lastFailure ? [`Reason: ${context.lastFailure.message}`] : [];
    case "approval:requested": {
      const { question, correction, gate } = (context?.approval?.id === data.approvalId && context.approval) || {};
      const explanation = context?.approval?.id === data.approvalId && explanationOf(context, MAX_EXPLANATION);
      const expiry = task && gate && expiresAt(task);
      return [
        `Reason: ${data.reason}`,
        question && !data.reason.includes(question) ? `Question: ${question}` : "",
        correction ? `Proposed check: ${labelOf(correction.after)}` : "",
        ...(context?.approval?.id === data.approvalId && APPROVAL_KINDS[data.kind].showsFlags
          ? flagDetails(openFlags(context))
          : []),
        explanation ? `The agent says: ${explanation}` : "",
        expiry ? `Unless you decide by ${utcText(iso(expiry))}: ${gate.onTimeout ?? "reject"}` : "",
      ];
    }
    case "mission:completed": {
      const counts = Object.entries(mission?.counts ?? mission?.tally ?? {}).filter(([, count]) => count > 0);
      const proof = mission ? missionProofLines(settledProof(mission.final, data.status === "completed")) : [];
      return [
        counts.length > 0 ? `Tasks: ${counts.map(([status, count]) => `${count} ${status}`).join(", ")}` : "",
        ...proof.map(({ text }) => text),
      ];
    }
    case "assessment:flagged":
      return [
        ...data.flags.slice(0, MAX_FLAGS).map(({ message }) => message),
        data.flags.length > MAX_FLAGS ? `And ${data.flags.length - MAX_FLAGS} more.` : "",
        data.action === "restore" ? "Its agent has one round to restore this." : "A person must decide.",
      ];
    case "agent:stale":
      return [`Silent for ${formatDuration(data.quietMs)}${data.action === "kill" ? ", so it is stopped" : ""}.`];
    case "budget:warning":
    case "budget:exceeded":
      return [budgetText(data)];
    default:
      return fieldLines(data);
  }
}

function proofDetails(task: TaskContext): string[] {
  return proofLines({ status: "done", verified: isVerified(task), proof: proofOf(task) }).map(({ text }) => text);
}

/** The lines that the first few flags are about. */
function flagDetails(flags: Flag[]): string[] {
  return flags.slice(0, MAX_FLAGS).map(({ path, diff = "" }) => {
    const changed = diff.split("\n").filter((line) => /^(?!--- |\+\+\+ )[+-]/.test(line));
    return changed.length > 0 ? `Change in ${path}: ${changed.join(" ⏎ ")}` : "";
  });
}

/** Each field but ids and the name, which the title has. */
function fieldLines(data: object): string[] {
  return Object.entries(data).flatMap(([key, value]) => {
    if (/Id$|^name$/.test(key) || value === undefined || value === null) return [];
    if (typeof value === "object" && !Array.isArray(value)) return fieldLines(value);
    const label = capitalised(key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`));
    return `${label}: ${typeof value === "string" ? value : JSON.stringify(value)}`;
  });
}

function commandsOf({ event: { type, data }, task, mission }: Occasion): string[] {
  if (type === "approval:requested" || type === "escalation:human") {
    const context = task?.snapshot.context;
    const pending = context?.approval?.id === data.approvalId ? context : undefined;
    const ways = waysToDecide({
      id: data.approvalId,
      taskId: data.taskId,
      kind: type === "approval:requested" ? data.kind : "escalation",
      canRevise: !pending || revisionRefusal(pending) === undefined,
      account: pending?.approval?.account,
    });
    const word = (text: string) => (text.includes(" ") ? quoted(text) : text);
    return ways.map(({ label, words }) => `${capitalised(label)}: polpo ${words.map(word).join(" ")}`);
  }
  if (task) {
    const retry = type === "task:transition" && data.to === "failed" ? [`Retry: polpo task retry ${task.id}`] : [];
    return [`Look: polpo task show ${task.id}`, ...retry];
  }
  if (type === "notification:failed") return ["Look: polpo notification list"];
  return [mission ? `Look: polpo mission show ${mission.id}` : "Look: polpo status"];
}

function bounded(_key: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.slice(0, MAX_DATA_ITEMS);
  return typeof value === "string" ? excerpt(value, MAX_DATA_TEXT) : value;
}
