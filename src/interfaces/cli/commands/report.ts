import { type CommandSpec, operation } from "../command.js";

export const reportCommand: CommandSpec = operation("report.show", {
  name: "report",
  summary: "Summarize finished, waiting and failed work, automatic decisions and cost",
  example: "report --since 12h",
  options: {
    "--since <when>": "a duration such as 12h or 7d, a day, or a time with its zone (default: 24h)",
    "--mission <id>": "only this mission, in full and from its start",
  },
  present: async (report, context) => (await import("../present/report.js")).periodLines(report, context),
});
