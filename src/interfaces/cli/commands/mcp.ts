import type { CommandSpec } from "../command.js";

export const mcpCommands: CommandSpec[] = [];
