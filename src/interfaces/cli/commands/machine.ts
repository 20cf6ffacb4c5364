import type { CommandSpec } from "../command.js";

export const machineCommands: CommandSpec[] = [];
