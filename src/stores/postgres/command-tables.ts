/** The DDL for commands that other machines send to the leader. */
export const COMMAND_TABLES: string[] = [];
