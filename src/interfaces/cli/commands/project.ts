import { type CommandSpec, operation } from "../command.js";
import { listing, section } from "../lines.js";
import { outlookLines, supervisorHint } from "../present/schedules.js";
import { statusLines } from "../present/status.js";

export const runCommand: CommandSpec = {
  name: "run",
  summary: "Run a mission, or everything unfinished, until it ends or needs you",
  example: "run mission.yaml",
  arguments: { "[file]": "a mission, in JSON or YAML" },
  options: {
    "--replace": "start an edited mission anew, instead of updating it",
    "--stay": "keep running when idle, as schedules need",
    "--keep-runners": "on Ctrl-C or SIGTERM, leave the agents working",
    "--inspect": "print a link to the live charts in Stately's inspector",
  },
  run: async (context, given) => (await import("../run/run.js")).run(context, given),
};

export const statusCommand: CommandSpec = operation("status.show", {
  name: "status",
  summary: "Show the supervisor, the live runs, and why tasks wait",
  example: "status",
  present: (status, context) => [
    ...statusLines(status, context),
    ...section("Scheduled", [
      ...outlookLines(status.nextSchedule, context),
      ...(status.nextSchedule && !status.supervisor ? [supervisorHint(context)] : []),
    ]),
  ],
});

export const agentCommands: CommandSpec[] = [
  operation("agents.list", {
    name: "agent list",
    summary: "List the configured agents and the tasks that they hold",
    example: "agent list",
    present: (agents) =>
      listing(
        ["NAME", "MODEL", "ROLE", "TASKS"],
        agents.map(({ name, model, role, taskIds }) => [name, model, role ?? "", taskIds.join(" ")]),
        "No agents.",
      ),
  }),
];
