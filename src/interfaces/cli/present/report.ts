import { askedText } from "../../../domain/approvals/asked.js";
import { MAX_REPORTED, type Report } from "../../../domain/report.js";
import { proofSummary } from "../../../domain/review/proof-text.js";
import type { Usage } from "../../../domain/spend/usage.js";
import { oneLine, plural } from "../../../lib/text.js";
import { costText, tallyText, timeText, tokensText, usageText } from "../../wording.js";
import type { CommandContext } from "../context.js";
import { bold, dim, type Line, type Span, section, table } from "../lines.js";
import { markdownSummary } from "../markdown.js";
import { stateSpan, statusSpan } from "./format.js";

/** Of each kind, so that the whole fits one screen. */
const MAX_ROWS = 4;
const MAX_DAYS = 7;
const MAX_TITLE = 40;
const MAX_REASON = 140;
const MAX_QUESTION = 600;

/** `polpo report`. What needs the reader comes first. The report of one mission leaves nothing out. */
export function periodLines(report: Report, context: CommandContext): Line[] {
  const { since, missionId, missions, finished, waiting, failed, stopped, unfinished, decisions, spend } = report;
  let isCut = false;
  function rows<T>({ count, items }: { count: number; items: T[] }, row: (item: T) => Span[], most = MAX_ROWS): Line[] {
    const shown = items.slice(0, missionId ? MAX_REPORTED : most);
    isCut ||= count > shown.length;
    return [...table(shown.map(row)), ...(count > shown.length ? [dim(`and ${count - shown.length} more`)] : [])];
  }
  const title = (one: { title: string }) => oneLine(one.title, MAX_TITLE);
  const reason = (text = "") => (missionId ? text : oneLine(text, MAX_REASON));
  const counts = [
    `${finished.count} done`,
    waiting.count > 0 && `${waiting.count} waiting for you`,
    failed.count > 0 && `${failed.count} failed`,
    stopped.count > 0 && `${stopped.count} cancelled or rejected`,
    unfinished > 0 && `${unfinished} unfinished`,
  ];
  const period = since ? `Since ${timeText(since)}` : "Since it began";
  const lessons = finished.items.flatMap((task) => (task.lessons ?? []).map((text) => [title(task), reason(text)]));
  const body = [
    ...section(
      "Waiting for you",
      rows(waiting, (task) => [task.id, title(task), reason(whyWaiting(task))]),
    ),
    ...section(
      "Failed",
      rows(failed, (task) => [task.id, title(task), reason(`${task.failure?.code}: ${task.failure?.message}`)]),
    ),
    ...section(
      "Finished",
      rows(finished, (task) => [
        task.id,
        title(task),
        stateSpan(task),
        dim(task.branch ?? ""),
        dim(reason(proofSummary(task))),
      ]),
    ),
    ...section(
      "Cancelled or rejected",
      rows(stopped, (task) => [task.id, title(task), dim(reason(task.failure?.message))]),
    ),
    ...section(
      "Decided for you",
      rows(decisions, (made) => [title(made), reason(made.text)]),
    ),
    ...section(
      "Added to agents' memory",
      rows(whole(lessons), (row) => row),
    ),
    ...section(
      "Missions",
      rows(missions, (one) => [
        one.id,
        oneLine(one.name, MAX_TITLE),
        statusSpan(one.displayStatus),
        tallyText(one.counts),
      ]),
    ),
    ...section(
      "Cost by day (UTC)",
      rows(whole(spend.byDay), ({ day, usage }) => [day, ...costCells(usage)], MAX_DAYS),
    ),
    ...section(
      "Cost by mission",
      rows(whole(missionId ? [] : spend.byMission), ({ missionId: id, name, usage }) => [
        name === undefined ? dim(id ? `${id}, deleted` : "outside missions") : oneLine(name, MAX_TITLE),
        ...costCells(usage),
      ]),
    ),
  ];
  const step = (purpose: string, ...words: string[]): Line => [dim(`${purpose}: `), context.command(...words)];
  const [firstFailed] = failed.items;
  const asked = waiting.items.filter(({ approval }) => approval).length;
  return [
    [bold(period), `: ${counts.filter(Boolean).join(", ")}. Used ${usageText(spend.total)}.`],
    ...body,
    ...section("Next", [
      ...(asked > 0 ? [step(`make ${plural(asked, "decision")}`, "approval", "list")] : []),
      ...missions.items
        .filter(({ displayStatus }) => displayStatus === "paused")
        .slice(0, MAX_ROWS)
        .map(({ id, name }) => step(`resume "${oneLine(name, MAX_TITLE)}"`, "mission", "resume", id)),
      ...(firstFailed ? [step("see why", "task", "show", firstFailed.id)] : []),
      ...(isCut && !missionId ? [step("see all of one mission", "report", "--mission", "ID")] : []),
    ]),
  ];
}

/** A request for a permission quotes a command, which is no Markdown. */
function whyWaiting({ approval, waitingOn }: Report["waiting"]["items"][number]): string | undefined {
  const { question, permission, reason = waitingOn } = approval ?? {};
  if (!question || permission) return reason;
  return reason?.replace(askedText(question), () => askedText(markdownSummary(question, MAX_QUESTION)));
}

function whole<T>(items: T[]): { count: number; items: T[] } {
  return { count: items.length, items };
}

function costCells({ usd, tokens }: Usage): Span[] {
  return [costText(usd), dim(`${tokensText(tokens)} tokens`)];
}
