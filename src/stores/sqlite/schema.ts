// Imports optional packages: load it through `withDrivers`.
import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

const flag = (name: string) => integer(name, { mode: "boolean" });

export const records = sqliteTable(
  "records",
  {
    collection: text("collection").notNull(),
    id: text("id").notNull(),
    status: text("status").notNull(),
    isLive: flag("is_live").notNull(),
    format: integer("format").notNull(),
    body: text("body").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.collection, table.id] }),
    index("records_by_status").on(table.collection, table.status, table.id),
    index("records_live").on(table.collection, table.isLive, table.id),
  ],
);

export const counters = sqliteTable("counters", { name: text("name").primaryKey(), value: integer("value").notNull() });

export const events = sqliteTable("events", {
  seq: integer("seq").primaryKey(),
  at: text("at").notNull(),
  type: text("type").notNull(),
  format: integer("format").notNull(),
  data: text("data").notNull(),
});

export const runs = sqliteTable(
  "runs",
  {
    id: text("id").primaryKey(),
    taskId: text("task_id").notNull(),
    sessionId: text("session_id").notNull(),
    worker: text("worker"),
    status: text("status"),
    result: text("result"),
    isCleared: flag("is_cleared").notNull().default(false),
  },
  (table) => [index("runs_by_session").on(table.sessionId), index("runs_by_clearing").on(table.isCleared, table.id)],
);

export const transcriptLines = sqliteTable(
  "transcript_lines",
  {
    sessionId: text("session_id").notNull(),
    n: integer("n").notNull(),
    place: integer("place"),
    line: text("line").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.sessionId, table.n] }),
    index("transcript_lines_by_place").on(table.sessionId, table.place),
  ],
);

export const prunedConversations = sqliteTable("pruned_conversations", { sessionId: text("session_id").primaryKey() });
