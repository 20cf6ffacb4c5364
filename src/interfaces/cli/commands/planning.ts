import type { CommandSpec } from "../command.js";

export const planCommands: CommandSpec[] = [];
