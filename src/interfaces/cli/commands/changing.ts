// The commands that change one's mind about a task or a mission.

import { PolpoError } from "../../../lib/errors.js";
import { shortList } from "../../../lib/text.js";
import { type CommandSpec, type Given, listOf, operation, repeatable, taskArgument } from "../command.js";
import type { CommandContext } from "../context.js";
import { loadMission } from "../mission-file.js";
import { updateLines } from "../present/update.js";
import { CHECK_TYPES, taskFields, taskOptions } from "./task-fields.js";

const EFFECTS = {
  edited: "",
  kept: " It stays done.",
  rechecked: " Its work is kept, and only its checks run again.",
  redone: " It was done, so it is reopened for its new text.",
};

/** The fields of the options whose names are not theirs. */
const FIELDS: Record<string, string> = {
  attach: "attachments",
  escalate: "retryPolicy",
  usd: "budget",
  tokens: "budget",
};

export const changingCommands: CommandSpec[] = [
  operation("tasks.reopen", {
    name: "task reopen",
    summary: "Ask for a follow-up on a done task",
    example: 'task reopen "Fix the parser" Also accept trailing commas',
    arguments: { ...taskArgument, "<text...>": "what is to change" },
    input: ({ id, text }) => ({ id, text: listOf(text).join(" ") }),
    present: (task) => [`Reopened "${task.title}" (${task.id}).`],
    queues: true,
  }),
  operation("tasks.edit", {
    name: "task edit",
    summary: "Change a task. An option for checks replaces the task's checks of that kind",
    example: 'task edit "Fix the parser" --test "npm test" --priority 5',
    arguments: taskArgument,
    options: {
      "--title <title>": "a new title",
      ...taskOptions,
      "--clear <option>": repeatable("an option to unset, such as depends-on, review or require-approval"),
      "--mission <id>": "the mission in which to look for the title",
    },
    input: editInput,
    present: ({ title, id, status, changed, effect }, context) => {
      if (changed.length === 0) return [`"${title}" (${id}) has those values already.`];
      const next = status === "failed" ? [`To try it again: ${context.command("task", "retry", id)}`] : [];
      return [`Changed ${changed.join(", ")} of "${title}" (${id}).${EFFECTS[effect]}`, ...next];
    },
    queues: true,
  }),
  operation("tasks.remove", {
    name: "task remove",
    summary: "Remove a task that is not done, and stop its agent",
    example: 'task remove "Write the docs"',
    arguments: taskArgument,
    present: ({ title, id, checkout, refs = [], filesLeft }) => [
      `Removed "${title}" (${id}).`,
      ...(checkout || refs.length > 0 ? [`Its work is kept in ${checkout ?? refs.join(", ")}`] : []),
      ...(filesLeft.length > 0 ? [`Its changes stay in the folder: ${shortList(filesLeft, 10)}`] : []),
    ],
    queues: true,
  }),
  operation("missions.update", {
    name: "mission update",
    summary: "Apply an edited file to its mission, and keep the work that it does not change",
    example: "mission update auth.yaml",
    arguments: { "<file>": "a mission, in JSON or YAML" },
    options: { "--mission <id>": "the mission or draft to change (default: the newest with the file's name)" },
    input: async ({ file, mission }, context) => ({
      id: mission,
      definition: await loadMission(context, String(file)),
    }),
    present: ({ name, id, update, isChanged }) => [
      isChanged ? `Updated "${name}" (${id}).` : `"${name}" (${id}) has this definition already.`,
      ...(update ? updateLines(update) : []),
    ],
    queues: true,
  }),
];

async function editInput({ clear, ...given }: Given, context: CommandContext): Promise<Given> {
  const cleared = listOf(clear).map(optionName);
  const { expectations, ...fields } = await taskFields(given, context);
  const types: string[] = Object.entries(CHECK_TYPES).flatMap(([name, type]) =>
    given[name] || cleared.includes(name) ? type : [],
  );
  for (const name of cleared) if (!(name in CHECK_TYPES)) fields[FIELDS[name] ?? name] ??= null;
  if (types.length === 0) return fields;

  const { tasks } = await context.polpo();
  const members = given.mission === undefined ? [] : await tasks.list({ mission: String(given.mission) });
  const { expectations: held } = await tasks.show({
    id: members.find(({ title }) => title === given.id)?.id ?? String(given.id),
  });
  // They take the place of the first that they replace, since a check may need what an earlier one built.
  const at = held.findIndex(({ type }) => types.includes(type));
  const others: object[] = held.filter(({ type }) => !types.includes(type));
  return { ...fields, expectations: others.toSpliced(at < 0 ? others.length : at, 0, ...expectations) };
}

function optionName(given: string): string {
  const names = Object.keys(taskOptions).map((flags) => flags.slice(2).replace(/ .*/, ""));
  const name = given.replace(/^--/, "");
  if (names.includes(name)) return name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  throw new PolpoError("invalid_input", `--clear takes one of ${names.join(", ")}, not "${given}".`);
}
