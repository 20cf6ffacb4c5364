import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { oneShot } from "../../src/stores/postgres/relink.js";
import { expectToOpenAndGoOn, projectFrom, releases, STORED } from "../fixtures/opens.js";
import { freshDatabase } from "../support/postgres.js";

test.each(releases)("what %s stored in PostgreSQL opens whole, and its work goes on", async (release) => {
  const { url } = freshDatabase();
  const [fixture, schema] = [`${release}/postgres`, `stored_${release}`];
  await oneShot({ kind: "postgres", url, schema, leaseMs: 60_000 }).query(
    readFileSync(join(STORED, fixture, "dump.sql"), "utf8"),
  );
  await expectToOpenAndGoOn(
    fixture,
    await projectFrom(fixture, { storage: "postgres", databaseUrl: url, databaseSchema: schema }),
  );
});
