import type { Task } from "../../../domain/views.js";
import { PolpoError } from "../../../lib/errors.js";
import { type CommandSpec, capOptions, type Given, listOf, operation, repeatable, withBudget } from "../command.js";
import type { Line } from "../lines.js";
import { statusSpan } from "../present/format.js";

const ref = "an approval's id, or its task's id or title";
const decisionOptions = {
  "--note <text>": "the text, instead of giving it as words",
  "--answer <text>": "the same as --note",
  "--reason <text>": "the same as --note",
  "--feedback <text>": "the same as --note",
  "--by <name>": "who decides, for the record (default: the system's user)",
};
const env = { "--env <name>": repeatable("a variable of the supervisor that the task's commands may see") };

export const approvalCommands: CommandSpec[] = [
  operation("approvals.list", {
    name: "approval list",
    summary: "List what waits for a person",
    example: "approval list",
    async present(approvals, context) {
      if (approvals.length === 0) return ["Nothing waits for a person."];
      const { approvalLines } = await import("../present/approvals.js");
      return approvals.flatMap((one) => approvalLines(one, context));
    },
  }),
  operation("approvals.approve", {
    name: "approval approve",
    summary: "Approve what waits, answer an agent's question, or raise a cap",
    example: "approval approve Deploy The token is in DEPLOY_TOKEN --env DEPLOY_TOKEN",
    arguments: { "<id>": ref, "[text...]": "a note; for a question, the answer" },
    options: { ...decisionOptions, ...env, ...capOptions("for a spent budget, the new cap") },
    input: (given) => withBudget(decision(given)),
    present: decided("Approved"),
    queues: true,
  }),
  operation("approvals.reject", {
    name: "approval reject",
    summary: "Reject what waits, which fails its task",
    example: "approval reject Deploy Not this week",
    arguments: { "<id>": ref, "[text...]": "why" },
    options: decisionOptions,
    input: decision,
    present: decided("Rejected"),
    queues: true,
  }),
  operation("approvals.revise", {
    name: "approval revise",
    summary: "Send work back to its agent with feedback",
    example: "approval revise API Return 404 for an unknown user",
    arguments: { "<id>": ref, "[text...]": "what to change" },
    options: { ...decisionOptions, ...env },
    input(given) {
      const { note, ...rest } = decision(given);
      if (note === undefined) throw new PolpoError("invalid_input", "Say what to change, as words or with --feedback.");
      return { ...rest, feedback: note };
    },
    present: decided("Sent back"),
    queues: true,
  }),
];

function decision({ text, note, answer, reason, feedback, ...rest }: Given): Given {
  const texts = [listOf(text).join(" ") || undefined, note, answer, reason, feedback].filter(
    (one) => one !== undefined,
  );
  if (texts.length > 1) {
    throw new PolpoError(
      "invalid_input",
      "Give the text once: as words, or in quotes after one option such as --note.",
    );
  }
  return { ...rest, note: texts[0] };
}

function decided(verb: string): (task: Task) => Line[] {
  return (task) => [[`${verb} "${task.title}" (${task.id}). It is now `, statusSpan(task.status), "."]];
}
