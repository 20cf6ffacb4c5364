import { plural } from "../../../lib/text.js";
import { costText, tallyText, timeText } from "../../wording.js";
import { type CommandSpec, missionArgument, numeric, operation } from "../command.js";
import { listing } from "../lines.js";
import { loadMission } from "../mission-file.js";
import { statusSpan } from "../present/format.js";
import { outlookLines, supervisorHint } from "../present/schedules.js";

const replace = { "--replace": "give up an unfinished mission of this name whose definition differs" };

export const missionCommands: CommandSpec[] = [
  operation("missions.list", {
    name: "mission list",
    summary: "List missions, oldest first",
    example: "mission list --status active",
    options: {
      "--status <status>": "only missions in this status",
      "--after <id>": "only missions created after this one",
      "--limit <n>": numeric("at most this many"),
    },
    present: (missions) =>
      listing(
        ["ID", "STATUS", "NAME", "STARTED", "ENDED", "COST", "TASKS"],
        missions.map(({ id, displayStatus, name, startedAt, endedAt, usage, counts }) => [
          id,
          statusSpan(displayStatus),
          name,
          ...[startedAt, endedAt].map((time) => (time ? timeText(time) : "")),
          costText(usage.usd),
          tallyText(counts),
        ]),
        "No missions.",
      ),
  }),
  operation("missions.show", {
    name: "mission show",
    summary: "Show a mission's report",
    example: "mission show auth",
    arguments: missionArgument,
    present: async ({ definition, schedule, ...report }, context) => [
      [`Mission "${report.name}" (${report.missionId}): `, statusSpan(report.displayStatus)],
      ...(definition
        ? [
            `${plural(definition.tasks.length, "task")}:`,
            ...definition.tasks.map((task) => `  ${task.title}`),
            ...outlookLines(schedule, context),
            ...(report.status === "draft"
              ? [`Start it: ${context.command("mission", "execute", report.missionId)}`]
              : []),
          ]
        : (await import("../present/missions.js")).reportLines(report, context)),
    ],
  }),
  operation("missions.create", {
    name: "mission create",
    summary: "Store a mission as a draft",
    example: "mission create auth.yaml",
    arguments: { "<file>": "a mission, in JSON or YAML" },
    options: replace,
    input: async ({ file, ...rest }, context) => ({ ...rest, definition: await loadMission(context, String(file)) }),
    present: ({ name, id, status }, context) =>
      status === "draft"
        ? [`Stored "${name}" as a draft (${id}).`, `Start it: ${context.command("mission", "execute", id)}`]
        : [`"${name}" (${id}) is already ${status}.`],
  }),
  operation("missions.execute", {
    name: "mission execute",
    summary: "Start a stored mission, without waiting for it",
    example: "mission execute auth",
    arguments: missionArgument,
    options: replace,
    present: ({ name, id, resumed, schedule }, context) =>
      schedule
        ? [`Scheduled "${name}" (${id}).`, ...outlookLines(schedule, context), supervisorHint(context)]
        : [resumed ? `"${name}" (${id}) is already active.` : `Started "${name}" (${id}).`],
    queues: true,
  }),
  operation("missions.resume", {
    name: "mission resume",
    summary: "Let a paused mission go on, or retry what failed in it",
    example: "mission resume auth",
    arguments: missionArgument,
    options: { "--waive-gates": "waive the quality gates and final checks that failed" },
    present: ({ name, id, counts }) => [`Resumed "${name}" (${id}): ${tallyText(counts)}.`],
    queues: true,
  }),
  operation("missions.abort", {
    name: "mission abort",
    summary: "Cancel a mission and its unfinished tasks",
    example: "mission abort auth",
    arguments: missionArgument,
    present: ({ name, id, schedule }, context) => [`Aborted "${name}" (${id}).`, ...outlookLines(schedule, context)],
  }),
  operation("missions.delete", {
    name: "mission delete",
    summary: "Delete a mission that is not active, with its tasks",
    example: "mission delete auth",
    arguments: missionArgument,
    present: ({ name, id, schedule }, context) => [`Deleted "${name}" (${id}).`, ...outlookLines(schedule, context)],
  }),
];
