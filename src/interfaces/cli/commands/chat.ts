import type { CommandSpec } from "../command.js";

export const chatCommands: CommandSpec[] = [];
