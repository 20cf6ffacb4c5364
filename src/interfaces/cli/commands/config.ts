import { type CommandSpec, operation } from "../command.js";

export const configCommands: CommandSpec[] = [
  operation("config.reload", {
    name: "config reload",
    summary: "Have the supervisor read polpo.json again. If the file is broken, it keeps what it has",
    example: "config reload",
    present: ({ changed }) => [changed ? "The new configuration is in force." : "The configuration is up to date."],
  }),
];
