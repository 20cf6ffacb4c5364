import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/stores/postgres/link.js";
import { migrate, schemaVersion } from "../../src/stores/postgres/migrations.js";
import { change, logEvents, task } from "../stores/fixtures.js";
import { describeSqlStore, emptyDatabase } from "../stores/sql/conformance.js";
import { freshDatabase } from "../support/postgres.js";

async function linkTo(database = freshDatabase()) {
  const link = await connect({ kind: "postgres", leaseMs: 30_000, ...database });
  onTestFinished(link.close);
  return link;
}

describeSqlStore("PostgreSQL", () => linkTo());

test("many connections migrate one schema at once", async () => {
  const database = freshDatabase();
  const links = await Promise.all(Array.from({ length: 6 }, () => linkTo(database)));
  await Promise.all(links.map(migrate));
  for (const { found, known } of await Promise.all(links.map(schemaVersion))) expect(found).toBe(known);
});

test("takes 10,000 records in one commit", async () => {
  const { store } = await emptyDatabase(await linkTo()).open();
  await store.commit(
    change(
      Array.from({ length: 10_000 }, (_, n) => task(`t${n}`, "done")),
      logEvents(10_000),
    ),
  );
  expect([await store.countEnded("tasks"), store.lastSeq()]).toEqual([{ done: 10_000, failed: 0 }, 10_000]);
});
