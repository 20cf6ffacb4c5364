import type { CommandSpec } from "../command.js";

export const notificationCommands: CommandSpec[] = [];
