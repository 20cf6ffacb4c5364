import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { takeLead } from "../../src/stores/postgres/leader.js";
import { migrate } from "../../src/stores/postgres/migrations.js";
import { oneShot } from "../../src/stores/postgres/relink.js";
import {
  expectToBeReadUnchanged,
  expectToOpenAndGoOn,
  killAtEachStatement,
  projectFrom,
  releases,
  STORED,
} from "../fixtures/opens.js";
import { freshDatabase } from "../support/postgres.js";
import { fileTask, writesItsFile } from "../support/scripts.js";
import { cluster } from "./cluster.js";

async function restore(release: string) {
  const place = { kind: "postgres", ...freshDatabase(), leaseMs: 60_000 } as const;
  const [fixture, link] = [`${release}/postgres`, { ...oneShot(place), place }];
  await link.query(
    readFileSync(join(STORED, fixture, "dump.sql"), "utf8").replaceAll(`stored_${release}`, place.schema),
  );
  const settings = { storage: "postgres", databaseUrl: place.url, databaseSchema: place.schema };
  const content = async () => ({
    version: (await link.query("SELECT FROM polpo_migrations")).length,
    rows: await link.query("SELECT * FROM records ORDER BY collection, id"),
  });
  return { fixture, link, content, project: await projectFrom(fixture, settings) };
}

test.each(releases)("what %s stored in PostgreSQL opens whole, and its work goes on", async (release) => {
  const { fixture, project } = await restore(release);
  await expectToOpenAndGoOn(fixture, project);
});

test("format 1 is checked, backed up and moved without a change", async () => {
  const { fixture, project, content } = await restore("v1");
  await expectToBeReadUnchanged(fixture, project, content);
});

test("a kill at any statement leaves format 1 whole", async () => {
  const { fixture, project, content } = await restore("v1");
  await killAtEachStatement(project, content);
  await expectToOpenAndGoOn(fixture, project);
});

test("a worker does not upgrade the tables under a leader, which may itself do so", async () => {
  const { link, content } = await restore("v1");
  const leader = await takeLead(link.place, "supervisor");
  if (!("lock" in leader)) throw new Error("The lock is taken.");
  onTestFinished(leader.lock.release);
  await expect(migrate(link)).rejects.toThrow("Restart the supervisor");
  expect((await content()).version).toBe(3);
  await migrate(leader.lock.link);
  await migrate(link);
  expect((await content()).version).toBe(4);
});

test("a worker of format 1 gets no new job, and a job that format 1 queued goes to a new worker", async () => {
  const project = await cluster(writesItsFile);
  const link = oneShot({ kind: "postgres", ...project.database, leaseMs: 60_000 });
  const jobs = `${project.database.schema}_jobs`;
  const identifiers = () => link.query(`SELECT task_identifier FROM ${jobs}.jobs`).catch(() => []);
  const polpo = await project.open();
  await polpo.start();
  await link.query("INSERT INTO workers VALUES ('old', 'old', '{}', now() + interval '1 hour')");
  const { id } = await polpo.tasks.add(fileTask("a"));
  await expect.poll(identifiers).toEqual([{ task_identifier: "2/run" }]);
  await expect
    .poll(() => polpo.tasks.show({ id }))
    .toMatchObject({ waitingOn: "a worker: old runs an older release. Restart it with this one", missing: "worker" });

  await link.query(`SELECT ${jobs}.add_job('run', json_build_object('id', id), job_key => id) FROM orders`);
  await project.worker("new");
  await expect.poll(() => polpo.tasks.show({ id })).toMatchObject({ status: "done" });
});
