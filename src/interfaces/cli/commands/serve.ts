import type { CommandSpec } from "../command.js";

export const serveCommands: CommandSpec[] = [];
