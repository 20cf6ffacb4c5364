// A mission's work in words: as a pull request, and as one commit.
import { formatDuration, oneLine, plural } from "../../lib/text.js";
import type { Outgoing } from "../ports/shipping.js";
import { missionProofLines, proofLines } from "../review/proof-text.js";
import { usageText } from "../spend/usage-text.js";
import type { MissionDefinition } from "../tasks/definition.js";
import type { MissionReport } from "../views.js";
import { bodyOf, firstSentence, SUBJECT_LENGTH, styledSubject, styleOf, subjectOf, wrapped } from "./commit-style.js";
import { inertMarkdown, inertText, inertTitle } from "./inert.js";

type Goal = Pick<MissionDefinition, "name" | "description">;

export interface MissionStory {
  goal: Goal;
  report: MissionReport;
  /** By task id: the labels of its checks, and what was decided for it without a person. */
  details: Map<string, { checks: string[]; decisions: string[] }>;
}

/** In bytes for each section, so that all stay under GitHub's 65,536 characters and leave room for a person's own text. */
const SECTION_LIMIT = 9000;

export function pullRequestText(
  { goal, report, details }: MissionStory,
  outgoing: Outgoing,
): { title: string; body: string } {
  const { tasks, proof, usage, durationMs } = report;
  const { messages, files } = outgoing;
  const total = (side: "added" | "removed") => files.reduce((sum, file) => sum + file[side], 0);
  const unfinished = tasks.filter(({ status }) => status !== "done");
  const sections = {
    Goal: linesOf(goal.description?.trim() || goal.name),
    Changes: [
      `${plural(files.length, "file")} changed, +${total("added")} −${total("removed")}.\n`,
      ...messages.map((message) =>
        item(
          subjectOf(message),
          bodyOf(message)
            .split(/\n\s*\n|\n(?=[-*] )/)
            .map((part) => part.replace(/^[-*] /, "")),
        ),
      ),
    ],
    "Not finished": unfinished.map(({ title, displayStatus, failure }) =>
      item(`${title}: ${((displayStatus === "failed" && failure?.code) || displayStatus).replace("_", " ")}`),
    ),
    Proof: [
      ...(proof ? missionProofLines(proof, tasks) : []).map(({ text }) => `${inertMarkdown(text)}\n`),
      ...tasks.flatMap((task) => {
        if (task.status !== "done") return [];
        const checks =
          details.get(task.id)?.checks.map((label) => `\`${oneLine(label, 300).replaceAll("`", "'")}\``) ?? [];
        const lines = [
          checks.length > 0 ? `Passed ${checks.join(", ")}.` : "",
          ...proofLines(task).map(({ text }) => text),
        ];
        return item(`${task.title}: ${task.verified ? "verified" : "not verified"}`, lines);
      }),
    ],
    "Decided without a person": tasks.flatMap(
      ({ id, title }) => details.get(id)?.decisions.map((text) => item(`${title}: ${text}`)) ?? [],
    ),
    Cost: [
      `${usageText(usage)}, for ${plural(tasks.length, "task")}${durationMs ? ` in ${formatDuration(durationMs)}` : ""}. Planning, if any, is not counted.`,
    ],
  };
  if (sections["Decided without a person"].length === 0) sections["Decided without a person"].push("Nothing.");
  const body = Object.entries(sections).flatMap(([heading, lines]) =>
    lines.length > 0 ? `## ${heading}\n\n${bounded(lines)}` : [],
  );
  return {
    title: inertTitle(titleOf(goal, outgoing)),
    body: [...body, "Coding agents wrote this change, and models wrote parts of this text."].join("\n\n"),
  };
}

export function squashMessage(goal: Goal, outgoing: Outgoing): string {
  const { messages } = outgoing;
  const subject = titleOf(goal, outgoing);
  const about = oneLine(goal.description ?? "", 800);
  const parts =
    messages.length === 1
      ? [bodyOf(messages[0] ?? "")]
      : [about.length > SUBJECT_LENGTH ? about : "", bounded(messages.map((message) => `- ${subjectOf(message)}`))];
  return inertText([subject, ...parts.filter(Boolean).map(wrapped)].join("\n\n"));
}

/** A single commit speaks for itself. */
function titleOf({ name, description = "" }: Goal, { messages, recent, files }: Outgoing): string {
  if (messages.length === 1) return inertText(subjectOf(messages[0] ?? ""));
  const sentence = firstSentence(description);
  const text = sentence !== "" && sentence.length <= SUBJECT_LENGTH ? sentence : name.replace(/[-_]+/g, " ");
  return inertText(
    styledSubject(
      text,
      styleOf(recent),
      files.map(({ path }) => path),
    ),
  );
}

/** Paragraphs and lists stay what they are. */
function linesOf(text: string): string[] {
  return text.split(/\n\s*\n|\n(?=\s*[-*] )/).map((part) => {
    const [bullet = ""] = /^\s*[-*] /.exec(part) ?? [];
    return bullet ? item(part.slice(bullet.length)) : `\n${inertMarkdown(oneLine(part, 2000))}\n`;
  });
}

function item(text: string, below: string[] = []): string {
  const lines = [text, ...below.filter(Boolean).slice(0, 12)].map((line) => inertMarkdown(oneLine(line, 700)));
  return `- ${lines.join("\n  - ")}`;
}

function bounded(lines: string[]): string {
  let size = 0;
  const kept = lines.filter((line) => {
    size += new TextEncoder().encode(line).length + 1;
    return size <= SECTION_LIMIT;
  });
  const more = lines.length > kept.length ? [`- and ${lines.length - kept.length} more`] : [];
  return [...kept, ...more]
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}
