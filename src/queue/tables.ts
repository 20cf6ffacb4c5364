/** The DDL for runs that workers take from the queue. */
export const QUEUE_TABLES: string[] = [];
