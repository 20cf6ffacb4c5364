import type { CommandSpec } from "../command.js";

export const scheduleCommands: CommandSpec[] = [];
