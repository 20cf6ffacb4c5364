import type { CommandSpec } from "../command.js";

export const tuiCommands: CommandSpec[] = [];
