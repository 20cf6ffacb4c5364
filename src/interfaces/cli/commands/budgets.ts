import type { CommandSpec } from "../command.js";

export const budgetCommands: CommandSpec[] = [];
