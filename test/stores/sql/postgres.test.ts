import { getTableConfig } from "drizzle-orm/pg-core";
import { expect, test } from "vitest";
import { migrate } from "../../../src/stores/postgres/migrations.js";
import * as tables from "../../../src/stores/postgres/schema.js";
import { pgliteLink } from "../../support/pglite.js";
import { describeSqlStore } from "./conformance.js";

describeSqlStore("PGlite", async () => pgliteLink());

test("the migrations make the tables that the Drizzle schema describes", async () => {
  const link = pgliteLink();
  await migrate(link);
  for (const { name, columns, indexes, primaryKeys } of Object.values(tables).map((table) => getTableConfig(table))) {
    const made = await link.query(
      `SELECT attname AS name, format_type(atttypid, NULL) AS type, attnotnull AS "notNull", atthasdef AS "hasDefault"
        FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 ORDER BY attnum`,
      [name],
    );
    expect(made).toEqual(
      columns.map((one) => ({
        name: one.name,
        type: one.getSQLType(),
        notNull: one.notNull,
        hasDefault: one.hasDefault,
      })),
    );
    const keys = await link.query<{ key: string }>(
      "SELECT indexname || substring(indexdef from ' \\(.*') AS key FROM pg_indexes WHERE schemaname = current_schema() AND tablename = $1",
      [name],
    );
    const described = [
      { name: `${name}_pkey`, columns: primaryKeys[0]?.columns ?? columns.filter(({ primary }) => primary) },
      ...indexes.map(({ config }) => config),
    ].map((key) => `${key.name} (${key.columns.map((column) => "name" in column && column.name).join(", ")})`);
    expect(keys.map(({ key }) => key)).toEqual(expect.arrayContaining(described));
  }
});

test("a newer version, and another program's tables, are refused untouched", async () => {
  const [newer, foreign] = [pgliteLink(), pgliteLink()];
  await migrate(newer);
  await newer.query("INSERT INTO polpo_migrations VALUES (99)");
  await expect(migrate(newer)).rejects.toMatchObject({ code: "newer_format" });
  await foreign.query(`CREATE SCHEMA ${foreign.place.schema} CREATE TABLE events (mine text)`);
  await expect(migrate(foreign)).rejects.toThrow("databaseSchema");
  expect(await foreign.query("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")).toEqual([
    { tablename: "events" },
  ]);
});
