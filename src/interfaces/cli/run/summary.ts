import { addUsage, NO_USAGE } from "../../../domain/spend/usage.js";
import { countsOf, wasCancelledAlone } from "../../../domain/tasks/display-status.js";
import { hasEnded } from "../../../domain/tasks/task.js";
import type { Task, TaskDetail } from "../../../domain/views.js";
import { oneLine } from "../../../lib/text.js";
import { tallyText, usageText, waitText } from "../../wording.js";
import type { CommandContext } from "../context.js";
import { block, bold, dim, indented, type Line, section } from "../lines.js";
import { markdownSummary } from "../markdown.js";
import { approvalLines } from "../present/approvals.js";
import { firstFew, statusSpan } from "../present/format.js";
import { missionFacts, missionSections } from "../present/missions.js";
import { doneLines } from "../present/proof.js";
import { checkLines } from "../present/tasks.js";
import { looseWorkLines, missionWorkLines } from "../present/work.js";
import { allTasks, MAX_FAILURES, type Outcome } from "./outcome.js";

const MAX_LISTED = 20;
const MAX_FILES = 10;
const MAX_STEPS = 5;
const MISSION_VERBS: Record<string, string> = { active: "is still ", paused: "is ", incomplete: "ended " };

/** How a run ended: what is done, what failed and why, what waits, what it cost, and what to type next. `outlook` tells of schedules. */
export function summaryLines(outcome: Outcome, context: CommandContext, interrupted: boolean, outlook: Line[]): Line[] {
  const tasks = allTasks(outcome);
  if (tasks.length === 0) {
    return outlook.length > 0
      ? outlook
      : [`Nothing is unfinished. Start a mission with: ${context.command("run", "FILE")}`];
  }
  const listed = (heading: string, chosen: (task: Task) => unknown, note: (task: Task) => string | undefined) =>
    section(
      heading,
      firstFew(tasks.filter(chosen), MAX_LISTED, (task) => [[task.title, dim(note(task) ? `: ${note(task)}` : "")]]),
    );
  const isHeld = ({ status, displayStatus }: Task) =>
    !hasEnded(status) && displayStatus === status && status !== "awaiting_approval";
  const shownAs = (wanted: Task["displayStatus"]) => (task: Task) => task.displayStatus === wanted;
  const failed = tasks.filter(({ displayStatus }) => displayStatus === "failed").length;
  const isOneMission = outcome.missions.length === 1 && outcome.tasks.length === 0;
  const done = (heading: string, verified: boolean) =>
    section(
      heading,
      firstFew(
        tasks.filter((task) => task.status === "done" && task.verified === verified),
        MAX_LISTED,
        doneLines,
      ),
    );
  return [
    ...done("Done and verified", true),
    ...done("Done, but unverified", false),
    ...listed(
      "Ended on a question that got no answer",
      (task) => hasEnded(task.status) && task.unanswered,
      (task) => markdownSummary(task.unanswered ?? "", 300),
    ),
    ...listed(
      "Added to agents' memory",
      (task) => task.lessons,
      (task) => task.lessons?.join(" "),
    ),
    ...section("Failed", firstFew(outcome.failures, MAX_FAILURES, failureLines, failed)),
    ...listed("Cancelled", shownAs("cancelled"), ({ failure }) => failure?.message),
    ...listed("Rejected", shownAs("rejected"), ({ failure }) => failure?.message),
    ...listed("Paused", shownAs("paused"), () => undefined),
    ...listed("Taken over", shownAs("taken_over"), () => undefined),
    ...section(
      "Waiting for you",
      firstFew(outcome.approvals, MAX_LISTED, (approval) => approvalLines(approval, context)),
    ),
    ...listed("Not finished", isHeld, (task) => (interrupted ? task.status : (waitText(task) ?? task.status))),
    ...outcome.missions.flatMap((one) => missionSections(one, MAX_FILES, isOneMission ? "" : ` of "${one.name}"`)),
    "",
    ...outcome.missions.flatMap((one): Line[] => [
      [
        `Mission "${one.name}" ${MISSION_VERBS[one.displayStatus] ?? ""}`,
        statusSpan(one.displayStatus),
        `: ${tallyText(one.counts)}.`,
      ],
      ...indented(missionFacts(one)),
    ]),
    ...(outcome.tasks.length > 0 ? [`Tasks outside missions: ${tallyOf(outcome.tasks)}.`] : []),
    ...(isOneMission ? [] : [`Used ${usageText(tasks.reduce((sum, task) => addUsage(sum, task.usage), NO_USAGE))}.`]),
    ...section("Next", nextSteps(outcome, context, interrupted)),
    ...section("Scheduled", outlook),
    ...outcome.missions.flatMap((one) => missionWorkLines(one, context, isOneMission ? "" : `, of "${one.name}"`)),
    ...looseWorkLines(outcome.tasks, context),
  ];
}

function failureLines({ id, title, missionId, failure, checks, checkout }: TaskDetail): Line[] {
  const failedChecks = failure?.code === "checks_failed" ? checks.filter(({ passed }) => !passed) : [];
  return [
    [bold(title), ` (${id}): `, statusSpan("failed", failure?.code)],
    ...indented(failedChecks.length > 0 ? failedChecks.flatMap(checkLines) : block(failure?.message ?? "")),
    ...indented(checkout && !missionId ? [dim(`Its work is kept in ${checkout}`)] : []),
  ];
}

function nextSteps(outcome: Outcome, context: CommandContext, interrupted: boolean): Line[] {
  const step = (purpose: string, ...words: string[]): Line => [dim(`${purpose}: `), context.command(...words)];
  const [failure] = outcome.failures;
  const retries = [
    ...outcome.missions
      .filter(
        ({ tasks, status }) => status === "cancelled" || tasks.some((task) => task.failure && !isLeftByResume(task)),
      )
      .map(({ missionId }) => step("retry what failed", "mission", "resume", missionId)),
    ...outcome.missions
      .filter(({ qualityGates }) => qualityGates.some(({ status }) => status === "failed"))
      .map(({ missionId }) => step("or open the failed gates", "mission", "resume", missionId, "--waive-gates")),
    ...outcome.missions
      .filter(({ status, tally, proof }) => status === "failed" && tally.failed === 0 && proof.status === "failed")
      .flatMap(({ missionId, proof }) => [
        step("check its result again", "mission", "resume", missionId),
        ...(proof.problem ? [] : [step("or waive what fails", "mission", "resume", missionId, "--waive-gates")]),
      ]),
    ...outcome.failures
      .filter((task) => !task.missionId && task.failure?.code !== "dependency_failed")
      .map(({ id }) => step("retry it", "task", "retry", id)),
  ];
  const forEach = (displayStatus: Task["displayStatus"], purpose: string, verb: string, tasks = allTasks(outcome)) =>
    tasks
      .filter((task) => task.displayStatus === displayStatus)
      .slice(0, MAX_STEPS)
      .map(({ id, title }) => step(`${purpose} "${oneLine(title, 40)}"`, "task", verb, id));
  const paused = outcome.missions.filter(({ displayStatus }) => displayStatus === "paused");
  const others = outcome.missions.filter((mission) => !paused.includes(mission));
  const releases = [
    ...paused.map(({ missionId }) => step("resume the mission", "mission", "resume", missionId)),
    ...forEach("paused", "resume", "resume", allTasks({ missions: others, tasks: outcome.tasks })),
    ...forEach("taken_over", "give back", "handback"),
  ];
  const unfinished = releases.length > 0 || allTasks(outcome).some(({ status }) => !hasEnded(status));
  // `polpo run` has none of an embedder's hooks or checks, so it would only stop at the same place.
  const lack = allTasks(outcome).find(({ missing }) => missing === "extension")?.waitingOn;
  const goOn: Line = lack ? [dim("to go on: "), `it takes ${lack}`] : step(interrupted ? "go on" : "then go on", "run");
  return [
    ...(failure ? [step("see why", "task", "show", failure.id)] : []),
    ...retries,
    ...(failure?.startedAt ? [step("or mend it yourself", "task", "takeover", failure.id)] : []),
    ...releases,
    ...forEach(
      "cancelled",
      "restart",
      "retry",
      allTasks(outcome).filter(({ failure }) => wasCancelledAlone(failure)),
    ),
    ...outcome.missions
      .filter(({ displayStatus, tally }) => displayStatus === "incomplete" && tally.done > 0)
      .flatMap(({ tasks }) => forEach("cancelled", "or check the result without", "remove", tasks.toReversed())),
    ...(outcome.approvals.length > 0 ? [step("see what waits", "approval", "list")] : []),
    ...(unfinished || retries.length > 0 ? [goOn] : []),
    ...(outcome.missions.some(({ displayStatus, tally }) => displayStatus === "failed" && tally.done > 0)
      ? [dim("Resuming keeps the tasks that are done. Starting the mission again, unchanged, does them over.")]
      : []),
  ];
}

/** Unless its mission was aborted, a cancelled task stays so, and with it what depends on it. */
function isLeftByResume({ failure }: Task): boolean {
  return failure?.code === "cancelled" || failure?.code === "dependency_failed";
}

function tallyOf(tasks: Task[]): string {
  return tallyText(countsOf(tasks.map(({ displayStatus }) => displayStatus)));
}
