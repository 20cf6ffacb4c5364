import { type CheckResult, type Expectation, labelOf } from "../../../domain/expectation.js";
import { oneLine } from "../../../domain/text.js";
import type { Task, TaskDetail } from "../../../domain/views.js";
import { block, bold, dim, type Line, listing, section, table } from "../lines.js";
import type { Session } from "../session.js";
import { approvalLines } from "./approvals.js";
import { costText, elapsedText, firstFew, stateSpan, tokensText, usageText, waitText } from "./format.js";

const CHECK_LINES = 12;
const CHECK_COLUMNS = 300;
const MAX_FILES = 50;

export function taskTable(tasks: Task[]): Line[] {
  const rows = tasks.map((task) => [
    task.id,
    stateSpan(task),
    task.title,
    task.agentName,
    tokensText(task.usage.tokens),
    costText(task.usage.usd),
    dim(oneLine(task.failure?.code ?? waitText(task) ?? "", 100)),
  ]);
  return listing(["ID", "STATUS", "TITLE", "AGENT", "TOKENS", "COST"], rows, "No tasks.");
}

export function taskDetailLines(task: TaskDetail, session: Session): Line[] {
  const facts = {
    agent: task.agentName,
    mission: task.missionId,
    "depends on": task.dependsOn.join(", "),
    "waiting on": task.waitingOn,
    time: elapsedText(task),
    rounds: `retries ${task.retries}, fixes ${task.fixAttempts}, questions ${task.questionRounds}`,
    usage: usageText(task.usage),
  };
  const next = [
    ...(task.failure ? [session.command("task", "retry", task.id)] : []),
    ...(task.sessionIds.length > 0 ? [session.command("task", "transcript", task.id)] : []),
  ];
  return [
    [bold(task.title), ` (${task.id}): `, stateSpan(task)],
    ...table(Object.entries(facts).flatMap(([name, value]) => (value ? [[dim(name), value]] : []))),
    ...section("Description", block(task.description)),
    ...section("Failure", task.failure ? block(`${task.failure.code}: ${task.failure.message}`) : []),
    ...workLines(task),
    ...section(
      "Questions",
      task.questions.flatMap(({ question, answer, by }) => block(`Q: ${question}\nA (${by}): ${answer}`)),
    ),
    ...section("Unanswered", block(task.unanswered ?? "")),
    ...section(
      "Decisions",
      task.decisions.flatMap(({ verdict, by, at, note }) => [
        `${verdict} by ${by} at ${at}`,
        ...block(note ?? "", "  "),
      ]),
    ),
    ...section("Waits for a person", task.approval ? approvalLines(task.approval, session) : []),
    ...section("Next", next),
  ];
}

/** What a person needs to judge a task's work: the agent's report, the checks and the changed files. */
export function workLines({ output, checks, expectations, filesCreated, filesEdited }: TaskDetail): Line[] {
  const files = [...filesCreated.map((path) => `created ${path}`), ...filesEdited.map((path) => `edited  ${path}`)];
  const results = checks.length > 0 ? checks.flatMap(checkLines) : expectations.map(expectationLine);
  return [
    ...section("Agent's report", block(output ?? "")),
    ...section("Checks", results.length > 0 ? results : ["None, so nothing verifies this work."]),
    ...section(
      "Files",
      firstFew(files, MAX_FILES, (file) => [file]),
    ),
  ];
}

/** A check's verdict and, if it failed, the last lines that it printed. */
export function checkLines({ passed, type, label, summary, output }: CheckResult): Line[] {
  const tail = passed ? [] : block(output, "  ").slice(-CHECK_LINES);
  return [
    [passed ? { text: "passed", tone: "good" } : { text: "failed", tone: "bad" }, ` ${type}: ${label} (${summary})`],
    ...tail.map((line) => dim(line.length > CHECK_COLUMNS ? `  …${line.slice(-CHECK_COLUMNS)}` : line)),
  ];
}

function expectationLine(expectation: Expectation): Line {
  const label = labelOf(expectation);
  return [dim("not run"), ` ${expectation.type}: ${label}`];
}
